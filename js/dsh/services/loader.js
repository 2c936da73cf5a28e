// The `loader` service: the rows of the profile.
import { FiberState } from '../../cordis/fiber.js'
import { call } from '../../host/methods.js'
import { Entry, profileEntries } from '../loader/entry.js'
import { unwrapExports } from '../loader/row.js'
import { EntryTree } from '../loader/tree.js'
import { contextOf } from '../scopes.js'

/** @import { Fiber } from '../../cordis/fiber.js' */
/** @import { Row } from '../loader/row.js' */

/** A row that Rust runs. Plugins take an entry with no fiber for one that is not running, so it has a stand-in. */
class BuiltInEntry extends Entry {
  get fiber() {
    if (this.disabled) return undefined
    return {
      uid: 0,
      state: FiberState.ACTIVE,
      name: this.options.name,
      config: this.options.config,
      entry: this,
      await: async () => {},
      dispose: () => this.update({ disabled: true }),
      update: (/** @type {unknown} */ config) => this.update({ config }),
    }
  }
}

const profile = call('loader.rows')
const ctx = contextOf(profile.scope).extend({ baseUrl: profile.baseUrl })

/**
 * @param {Row[]} rows
 * @param {Entry} [group]
 */
function list(rows, group) {
  for (const row of rows) {
    const entry = profileEntries.get(row.key) ?? new (row.isPlugin ? Entry : BuiltInEntry)(row, ctx, { group })
    // Moves a row that has started to its place in the order.
    profileEntries.delete(row.key)
    profileEntries.set(row.key, entry)
    list(row.rows ?? [], entry)
  }
}
list(profile.rows)

export default class Loader extends EntryTree {
  name = 'loader'

  constructor() {
    super(ctx, profileEntries)
  }

  /** @param {unknown} module */
  unwrapExports(module) {
    return unwrapExports(module)
  }

  /** @param {Fiber} fiber Returns the id of the row that it belongs to. */
  locate(fiber) {
    return fiber?.entry?.id
  }
}

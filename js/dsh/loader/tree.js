// A list of entries that plugins can read and change: the profile's rows, or those of an included file.
import native from 'qdsh:native'
import { serviceNames } from '../../cordis/plugin.js'
import { Entry } from './entry.js'
import { locate } from './row.js'

/** @import { Context } from '../../cordis/context.js' */

const OPTIONS = ['id', 'name', 'config', 'disabled', 'inject']

export class EntryTree {
  static sep = ':'
  #entries

  /**
   * @param {Context} ctx
   * @param {Map<string, Entry>} entries
   */
  constructor(ctx, entries = new Map()) {
    this.ctx = ctx
    this.#entries = entries
  }

  /** The entries by id. */
  get store() {
    return Object.fromEntries([...this.#entries.values()].map(entry => [entry.id, entry]))
  }

  /** @returns {Generator<Entry>} */
  *entries() {
    for (const entry of this.#entries.values()) {
      yield entry
      for (const tree of entry.subtrees) yield* tree.entries()
    }
  }

  /** @param {string} id It may start with the ids of the rows around it, as in `include:web`. */
  resolve(id) {
    const all = [...this.entries()]
    const entry = all.find(other => other.id === id) ?? all.find(other => id.endsWith(`:${other.id}`))
    if (!entry) throw new Error(`cannot resolve entry ${id}`)
    return entry
  }

  /** @param {string} name */
  async import(name) {
    const base = native.load('node:url').fileURLToPath(this.ctx.baseUrl)
    return import(locate({ name, importers: [base] }))
  }

  /** Waits until no entry is loading, and rejects if one failed. */
  async await() {
    await Promise.all([...this.entries()].map(entry => entry.fiber?.await()))
  }

  /**
   * Starts a plugin as a new row, and returns its id.
   * @param {Record<string, any>} options
   * @param {string | null} [group]
   */
  async create(options, group) {
    const { id = Math.random().toString(16).slice(2, 10), name, config, disabled, inject } = options
    const other = Object.keys(options).find(key => !OPTIONS.includes(key) && options[key])
    if (other || group) throw new Error(`the row \`${id}\` cannot start: qdsh supports ${other ? `\`${other}\`` : 'groups'} only in a patch`)
    if (/^(@deepseek-ai\/|cordis:)/.test(name)) throw new Error(`the row \`${id}\` cannot start: qdsh starts ${name} only from a patch`)
    if (Object.hasOwn(this.store, id)) throw new Error(`two rows have the id \`${id}\``)
    const row = { key: id, id, name, isPlugin: true, importers: [], inject: serviceNames(inject), isolate: [], config, disabled, rows: null }
    const entry = new Entry(row, this.ctx, { tree: this })
    this.#entries.set(id, entry)
    try {
      await entry.restart()
      await entry.fiber?.await()
    } catch (error) {
      await this.remove(id)
      throw error
    }
    return id
  }

  /**
   * @param {string} id
   * @param {Record<string, any>} options
   * @param {string | null} [group]
   */
  async update(id, options, group) {
    const entry = this.resolve(id)
    if (group) entry.refuse('it cannot move to a group')
    await entry.update(options)
  }

  /** @param {string} id A row of the configuration stays listed, as disabled. */
  async remove(id) {
    const entry = this.resolve(id)
    await entry.update({ disabled: true })
    this.#entries.delete(entry.id)
  }

  /** Changes last until qdsh ends, and no file is written. */
  write() {}
}

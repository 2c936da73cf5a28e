// A row of the configuration as the `loader` service shows it, and the running plugin of that row.
import native from 'qdsh:native'
import { ENTRY, Fiber } from '../../cordis/fiber.js'
import { define } from '../../cordis/plugin.js'
import { messageOf, placeOf } from '../../host/errors.js'
import { evaluate } from '../../host/expression.js'
import { FILE } from '../registration.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { EntryTree } from './tree.js' */

/**
 * @typedef {object} Row
 * @property {string} key Tells it from every other row, even without an id.
 * @property {string | null} id
 * @property {string} name
 * @property {boolean} isPlugin
 * @property {string[]} importers Where `name` is resolved from.
 * @property {string[]} inject
 * @property {string[]} isolate
 * @property {any} config
 * @property {any} disabled
 * @property {Row[] | null} rows Those of a group.
 */

/** @type {Map<string, Entry>} The entries outside any preset, by key. Those that did not start are added when a plugin asks. */
export const profileEntries = new Map()

/** @param {any} value */
export const isJsExpr = value => typeof value?.__jsExpr === 'string'

/** @param {any} module */
export const unwrapExports = module => module?.default?.default ?? module?.default ?? module

/**
 * Replaces each `!!js` expression in the config with its value.
 * @param {any} config
 * @param {object} scope
 * @returns {Promise<unknown>}
 */
async function compute(config, scope) {
  if (typeof config !== 'object' || config === null) return config
  if (isJsExpr(config)) {
    try {
      return await evaluate(scope, config.__jsExpr)
    } catch (error) {
      throw new Error(`${config.at}: !!js failed: ${messageOf(error)}`, { cause: error })
    }
  }
  const computed = /** @type {any} */ (Array.isArray(config) ? [] : {})
  for (const [key, value] of Object.entries(config)) computed[key] = await compute(value, scope)
  return computed
}

/**
 * What an expression has in scope: the context, and the services that the row injects.
 * @param {Context} ctx
 */
const scopeFor = ctx => ctx.extend(Object.fromEntries(ctx.fiber.inject.map(name => [name, Reflect.get(ctx, name)])))

/** @param {Pick<Row, 'name' | 'importers'>} row */
export function locate({ name, importers }) {
  const errors = []
  for (const importer of importers) {
    try {
      return native.resolve(name, importer, 'import')
    } catch (error) {
      errors.push(error)
    }
  }
  throw errors[0]
}

export class Entry {
  /** @type {string | undefined} */
  file
  /** @type {unknown} The config with the values of its expressions. */
  given
  /** @type {Set<EntryTree>} The files of rows that its plugin includes. */
  subtrees = new Set()
  #row
  #tree
  #group
  /** @type {Partial<Row>} What plugins have changed. Only `update` writes it, so no change goes unannounced. */
  #changes = {}
  /** @type {Fiber | undefined} */
  #fiber
  /** @type {Promise<unknown>} */
  #last = Promise.resolve()

  /**
   * @param {Row} row
   * @param {Context} ctx
   * @param {{ tree?: EntryTree, group?: Entry }} [place] Without a tree, it is a row of the configuration.
   */
  constructor(row, ctx, { tree, group } = {}) {
    this.#row = row
    this.#tree = tree
    this.#group = group
    this.ctx = ctx
    this.id = row.id ?? row.name
    const { name, config, disabled, inject, rows } = row
    const optional = Object.entries({ config, disabled, inject: inject.length > 0 ? inject : null, group: rows && true })
    /** @type {Record<string, any>} */
    this.options = { id: this.id, name, ...Object.fromEntries(optional.filter(([, value]) => value !== null && value !== undefined)) }
  }

  /** @returns {any} */
  get fiber() {
    return this.#fiber?.uid === null ? undefined : this.#fiber
  }

  get parent() {
    const tree = this.#tree ?? this.ctx.get('loader')
    return { tree, ctx: tree.ctx }
  }

  get disabled() {
    return !this.#row.rows && this.#isOff()
  }

  /** @returns {boolean} */
  #isOff() {
    const row = this.#row
    if (isJsExpr(row.disabled)) {
      const source = row.disabled.__jsExpr
      // The expression may ask for this very entry.
      row.disabled = false
      row.disabled = Boolean(evaluate(this.ctx, source))
    }
    return (this.#group !== undefined && this.#group.#isOff()) || Boolean(this.#changes.disabled ?? row.disabled)
  }

  /**
   * Starts a row that the configuration enables.
   * @param {Row} row
   * @param {Context} ctx
   */
  mount(row, ctx) {
    ;[this.#row, this.#group, this.ctx] = [{ ...row, disabled: false }, undefined, ctx]
    return this.restart()
  }

  /** Stops the plugin, and starts it unless the row is disabled. It does not wait for `apply`. */
  restart() {
    const done = this.#last.then(async () => {
      await this.#stop?.()
      if (!this.disabled) await this.#start()
    })
    this.#last = done.catch(() => {})
    return done
  }

  /** @type {(() => Promise<unknown>) | undefined} */
  #stop

  async #start() {
    const row = { ...this.#row, ...this.#changes }
    const module = await (this.#tree ? this.#tree.import(row.name) : import((this.file = locate(row))))
    const exported = unwrapExports(module)
    const file = this.file ?? row.name
    if (exported === module && typeof module !== 'function' && !module?.apply) throw new Error(`${file} exports no plugin; export an apply function`)
    const plugin = define(exported)
    plugin.name ||= module.name ?? row.name
    plugin.inject = [...new Set([...plugin.inject, ...(exported === module ? [] : (module.inject ?? [])), ...row.inject])]
    const parent = this.ctx.extend({ [FILE]: file, [ENTRY]: this })
    const fiber = (this.#fiber = new Fiber(parent, plugin, async ctx => (this.given = await compute(row.config ?? {}, scopeFor(ctx)))))
    this.#stop = fiber.dispose
    fiber.dispose = async () => void (await this.update({ disabled: true }))
    fiber.update = config => this.update({ config })
  }

  /**
   * Switches the row's plugin off or on, or gives it another config, until qdsh ends. If it then fails, the change is undone.
   * @param {Record<string, any>} options
   */
  async update(options) {
    const differs = (/** @type {string} */ key) =>
      key === 'disabled' ? Boolean(options[key]) !== this.#isOff() : JSON.stringify(options[key] ?? null) !== JSON.stringify(this.#current(key))
    const keys = Object.keys(options).filter(differs)
    if (keys.length === 0) return
    const { isPlugin } = this.#row
    if (!isPlugin) this.refuse('it is built into qdsh')
    if (keys.some(key => key !== 'config' && key !== 'disabled')) this.refuse('only `config` and `disabled` can change')
    if (this.#group && this.#group.#isShut()) this.refuse('its group is disabled or has services of its own')
    const before = this.#changes
    this.#change({ ...before, ...Object.fromEntries(keys.map(key => [key, key === 'disabled' ? Boolean(options[key]) : options[key]])) })
    // The row may be a guard. One that a plugin added itself is that plugin's business.
    const what = keys.includes('disabled') ? `switched ${options.disabled ? 'off' : 'on'}` : 'reconfigured'
    if (!this.#tree) native.warn(`${placeOf(new Error()) ?? 'a plugin'} has ${what} the row \`${this.id}\``)
    try {
      await this.restart()
      await this.fiber?.await()
    } catch (error) {
      this.#change(before)
      await this.restart()
      await this.fiber?.await()
      throw error
    }
  }

  /** @param {string} key */
  #current = key => (key === 'config' ? { ...this.#row, ...this.#changes }.config : this.options[key]) ?? null

  /** @returns {boolean} */
  #isShut() {
    return this.#isOff() || this.#row.isolate.length > 0 || (this.#group !== undefined && this.#group.#isShut())
  }

  /** @param {Partial<Row>} changes */
  #change(changes) {
    this.#changes = changes
    const { config, disabled } = { ...this.#row, ...changes }
    Object.assign(this.options, { config: config ?? undefined, disabled })
  }

  /**
   * Throws. It warns as well, since plugins often catch and carry on.
   * @param {string} reason
   * @returns {never}
   */
  refuse(reason) {
    const error = new Error(`a plugin cannot change the row \`${this.id}\`: ${reason}; change it in a patch`)
    native.warn([placeOf(error), error.message].filter(Boolean).join(': '))
    throw Object.assign(error, { code: 'ERR_NOT_SUPPORTED' })
  }
}

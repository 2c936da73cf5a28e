// A row of the configuration as the `loader` service shows it, and the running plugin of that row.
import native from 'qdsh:native'
import { ENTRY, Fiber } from '../../cordis/fiber.js'
import { placeOf } from '../../host/errors.js'
import { evaluate } from '../../host/expression.js'
import { FILE } from '../registration.js'
import { computeConfig, isJsExpr, locate, pluginOf } from './row.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Row } from './row.js' */
/** @import { EntryTree } from './tree.js' */

/** @type {Map<string, Entry>} The entries outside any preset, by key. Those that did not start are added when a plugin asks. */
export const profileEntries = new Map()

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
  /** @type {(() => Promise<unknown>) | undefined} */
  #stop
  /** @type {Promise<unknown>} The latest restart. They run one at a time. */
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

  async #start() {
    const row = { ...this.#row, ...this.#changes }
    const module = await (this.#tree ? this.#tree.import(row.name) : import((this.file = locate(row))))
    const file = this.file ?? row.name
    const parent = this.ctx.extend({ [FILE]: file, [ENTRY]: this })
    const fiber = new Fiber(parent, pluginOf(row, module, file), async ctx => (this.given = await computeConfig(row, ctx)))
    this.#fiber = fiber
    this.#stop = fiber.dispose
    // These would otherwise switch a guard off with no warning.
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
    if (!this.#row.isPlugin) this.refuse('it is built into qdsh')
    if (keys.some(key => key !== 'config' && key !== 'disabled')) this.refuse('only `config` and `disabled` can change')
    if (this.#group && this.#group.#isClosed()) this.refuse('its group is disabled or has services of its own')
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

  /** @returns {boolean} Whether a row of this group would be wrong to start in the host's scope. */
  #isClosed() {
    return this.#isOff() || this.#row.isolate.length > 0 || (this.#group !== undefined && this.#group.#isClosed())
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

// A fiber is one instance of a plugin. It runs while the services that it injects are available, and owns the effects
// of that run.
import { collect, unwind } from './effects.js'

/** @import { Context } from './context.js' */
/** @import { Undo } from './effects.js' */
/** @import { Definition } from './plugin.js' */
/** @import { ServiceEntry } from './realm.js' */

/** @type {Readonly<Record<'PENDING' | 'LOADING' | 'ACTIVE' | 'FAILED' | 'DISPOSED' | 'UNLOADING', number>>} */
export const FiberState = Object.freeze({ PENDING: 0, LOADING: 1, ACTIVE: 2, FAILED: 3, DISPOSED: 4, UNLOADING: 5 })
const { PENDING, LOADING, ACTIVE, FAILED, DISPOSED, UNLOADING } = FiberState

/** A placeholder for a built-in service, which no fiber provides. */
export const BUILT_IN = /** @type {ServiceEntry} */ ({})

/** @type {Set<Fiber>} The fibers that inject something. */
const consumers = new Set()

/**
 * Tells the consumers of a service that it was added or removed.
 * @param {string} name
 */
export function announce(name) {
  const affected = [...consumers].filter(fiber => fiber.inject.includes(name))
  for (const fiber of affected) fiber.refresh()
  return affected
}

export class Fiber {
  state = ACTIVE
  /** @type {unknown} */
  error
  /** @type {Promise<void> | undefined} Set while it is loading or unloading. */
  inertia
  /** @type {Map<string, ServiceEntry>} The services that this run was given, and those that it provides. */
  services = new Map()
  /** @type {Set<Fiber>} */
  children = new Set()
  /** @type {Set<Undo>} */
  #effects = new Set()
  /** @type {(ServiceEntry | undefined)[] | undefined} The providers of the current run. */
  #providers
  #ended = false
  #configure

  /**
   * Without a plugin, a fiber only owns effects.
   * @param {Context} parent
   * @param {Definition} [plugin]
   * @param {(ctx: Context) => unknown} [configure] Returns the config. Called once the injected services are available.
   */
  constructor(parent, plugin, configure) {
    this.parent = parent
    this.plugin = plugin
    this.inject = plugin?.inject ?? []
    this.#configure = configure
    /** @type {Context} */
    this.ctx = parent.extend({ fiber: this })
    const end = () => {
      this.#ended = true
      consumers.delete(this)
      parent.fiber?.children.delete(this)
      this.refresh()
      return this.inertia
    }
    /** @type {() => unknown} */
    this.dispose = parent.fiber?.effect(() => end) ?? end
    parent.fiber?.children.add(this)
    if (!plugin) {
      this.#providers = []
      return
    }
    this.state = PENDING
    if (this.inject.length > 0) consumers.add(this)
    this.refresh()
  }

  /** @returns {string} */
  get name() {
    return this.plugin?.name || (this.parent.fiber?.name ?? 'root')
  }

  /** The services that it waits for. */
  get missing() {
    return this.inject.filter(name => !this.#provider(name))
  }

  /**
   * @param {() => unknown} run
   * @returns {() => unknown} Undoes the effect without waiting for the fiber to unload.
   */
  effect(run) {
    if (this.state !== ACTIVE && this.state !== LOADING) {
      throw Object.assign(new Error(`the plugin ${this.name} has been unloaded`), { code: 'INACTIVE_EFFECT' })
    }
    /** @type {Undo[]} */
    const undos = []
    let rest = collect(run(), undos)?.catch(this.#report).finally(() => (rest = undefined))
    const dispose = () => {
      if (!this.#effects.delete(dispose)) return undefined
      return rest ? rest.then(() => unwind(undos, this.#report)) : unwind(undos, this.#report)
    }
    this.#effects.add(dispose)
    return dispose
  }

  /** Resolves when it has loaded or is waiting, and rejects if it failed. */
  async await() {
    while (this.inertia) await this.inertia
    if (this.state === FAILED) throw this.error
  }

  /** Loads, unloads or reloads the plugin to match the services that are now available. */
  refresh() {
    this.inertia ??= this.#converge()
  }

  /** @param {unknown} error */
  #report = error => this.ctx.platform.report(this, error)

  /** @param {string} name */
  #provider(name) {
    const entry = this.ctx.realm.find(name)
    if (entry) return entry.fiber.state === ACTIVE ? entry : undefined
    return this.ctx.platform.has(this.ctx, name) ? BUILT_IN : undefined
  }

  async #converge() {
    // The caller gets the fiber before the plugin runs.
    await undefined
    for (;;) {
      const providers = this.#ended ? [undefined] : this.inject.map(name => this.#provider(name))
      const canRun = !providers.includes(undefined)
      if (!this.#providers && canRun) await this.#load(providers)
      else if (this.#providers && (!canRun || this.#providers.some((old, at) => old !== providers[at]))) await this.#unload()
      else break
    }
    if (this.#ended) this.state = DISPOSED
    this.inertia = undefined
  }

  /** @param {(ServiceEntry | undefined)[]} providers */
  async #load(providers) {
    this.#providers = providers
    this.state = LOADING
    this.inject.forEach((name, at) => this.services.set(name, /** @type {ServiceEntry} */ (providers[at])))
    /** @type {Undo[]} */
    const undos = []
    this.#effects.add(() => unwind(undos, this.#report))
    try {
      await collect(this.plugin?.run(this.ctx, await this.#configure?.(this.ctx)), undos)
    } catch (error) {
      await this.#unload()
      // A failed plugin is retried only when one of its providers changes.
      ;[this.#providers, this.state, this.error] = [providers, FAILED, error]
      return this.#report(error)
    }
    this.state = ACTIVE
    for (const [name, { fiber }] of this.services) if (fiber === this) announce(name)
  }

  async #unload() {
    this.state = UNLOADING
    await unwind([...this.#effects], this.#report)
    this.#effects.clear()
    this.services.clear()
    this.#providers = undefined
    this.state = PENDING
  }
}

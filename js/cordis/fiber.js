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

/** The context key for the loader's entry that a plugin belongs to. */
export const ENTRY = Symbol.for('cordis.entry')

/** @type {Set<Fiber>} The fibers that have a plugin, until they are disposed. */
export const fibers = new Set()
let lastUid = 0

/** @type {(fiber: Fiber) => Fiber[]} */
export const withDescendants = fiber => [fiber, ...[...fiber.children].flatMap(withDescendants)]

/** @param {() => Fiber[]} roots Waits until none of these, and none of their descendants, is loading or unloading. */
export async function whenSettled(roots) {
  for (let busy; (busy = roots().flatMap(withDescendants).find(fiber => fiber.inertia)); ) await busy.inertia
}

/**
 * Tells the consumers of a service that it was added or removed.
 * @param {Fiber} provider
 * @param {string} name
 */
export function announce(provider, name) {
  const affected = [...fibers].filter(fiber => fiber.inject.includes(name))
  for (const fiber of affected) fiber.refresh()
  const entry = provider.ctx.realm.find(name)
  if (!entry || entry.fiber.state === ACTIVE) observe(provider, 'internal/service', name, entry?.value)
  return affected
}

/**
 * Emits an event about a fiber. A listener that throws must not leave the fiber half changed.
 * @param {Fiber} fiber
 * @param {unknown[]} args
 */
function observe({ ctx }, ...args) {
  ctx.events.emitEach(args, (listening, error) => ctx.platform.report(/** @type {Context} */ (listening).fiber, error))
}

export class Fiber {
  state = ACTIVE
  /** @type {number | null} `null` once it has been disposed. */
  uid = lastUid++
  /** @type {unknown} What the current run was given, with its defaults. */
  config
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
  #mustRestart = false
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
      this.uid = null
      parent.fiber?.children.delete(this)
      if (fibers.delete(this)) observe(this, 'internal/plugin', this)
      this.refresh()
      return this.inertia
    }
    const undo = parent.fiber?.effect(() => end) ?? end
    this.dispose = async () => void (await undo())
    parent.fiber?.children.add(this)
    if (!plugin) {
      this.#providers = []
      return
    }
    this.state = PENDING
    fibers.add(this)
    this.refresh()
    observe(this, 'internal/plugin', this)
    if (this.missing.length > 0) this.ctx.platform.waits(this)
  }

  get runtime() {
    return this.plugin ?? null
  }

  /** @returns {any} */
  get entry() {
    return Reflect.get(this.parent, ENTRY)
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

  async restart() {
    this.#mustRestart = true
    this.refresh()
    await this.await()
  }

  /** @param {unknown} config Restarts the plugin with it. One that the plugin's schema rejects changes nothing. */
  async update(config) {
    this.plugin?.validate(config)
    this.#configure = () => config
    await this.restart()
  }

  /** Loads, unloads or reloads the plugin to match the services that are now available. */
  refresh() {
    this.inertia ??= this.#converge()
  }

  /** @param {unknown} error */
  #report = error => this.ctx.platform.report(this, error)

  /** @param {number} state */
  #become(state) {
    const old = this.state
    this.state = state
    if (this.plugin && state !== old) observe(this, 'internal/status', this, old)
  }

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
      const providers = this.uid === null ? [undefined] : this.inject.map(name => this.#provider(name))
      const canRun = !providers.includes(undefined)
      const isStale = this.#mustRestart || this.#providers?.some((old, at) => old !== providers[at])
      this.#mustRestart = false
      if (!this.#providers && canRun) await this.#load(providers)
      else if (this.#providers && (!canRun || isStale)) await this.#unload()
      else break
    }
    if (this.uid === null) this.#become(DISPOSED)
    this.inertia = undefined
  }

  /** @param {(ServiceEntry | undefined)[]} providers */
  async #load(providers) {
    this.#providers = providers
    this.error = undefined
    this.#become(LOADING)
    this.inject.forEach((name, at) => this.services.set(name, /** @type {ServiceEntry} */ (providers[at])))
    /** @type {Undo[]} */
    const undos = []
    this.#effects.add(() => unwind(undos, this.#report))
    try {
      this.config = this.plugin?.validate(await this.#configure?.(this.ctx))
      await collect(this.plugin?.run(this.ctx, this.config), undos)
    } catch (error) {
      await this.#unload()
      // A failed plugin is retried only when one of its providers changes.
      ;[this.#providers, this.error] = [providers, error]
      this.#become(FAILED)
      return this.#report(error)
    }
    this.#become(ACTIVE)
    for (const [name, { fiber }] of this.services) if (fiber === this) announce(this, name)
  }

  async #unload() {
    this.#become(UNLOADING)
    await unwind([...this.#effects], this.#report)
    this.#effects.clear()
    this.services.clear()
    this.#providers = undefined
    this.#become(PENDING)
  }
}

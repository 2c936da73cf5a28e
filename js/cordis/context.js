// The context that a plugin is given. Whatever is registered through it is undone when the plugin unloads.
import { Events, FILTER } from './events.js'
import { BUILT_IN, Fiber, FiberState, announce } from './fiber.js'
import { define } from './plugin.js'
import { Realm } from './realm.js'
import { Service, bindToConsumer } from './service.js'

/** @import { Listener } from './events.js' */
/** @import { ServiceEntry } from './realm.js' */

/** @typedef {{ prepend?: boolean, global?: boolean }} ListenOptions */

/**
 * What the embedding program supplies to this plugin framework.
 * @typedef {object} Platform
 * @property {(ctx: Context, name: string) => boolean} has Whether there is a built-in service with this name.
 * @property {(ctx: Context, name: string) => unknown} service That service, for use by `ctx`.
 * @property {(ctx: Context, name: string, value: unknown) => () => void} provided
 * @property {(ctx: Context, name: string | symbol, listener: Listener, options: ListenOptions) => (() => void) | undefined} listen
 * @property {(fiber: Fiber) => void} waits Told of a new fiber that lacks a service.
 * @property {(fiber: Fiber, error: unknown) => void} report
 */

/** @type {WeakMap<Context, Map<unknown, unknown>>} Each context's views of the services that it has read. */
const views = new WeakMap()

/**
 * @param {Context} ctx
 * @param {string} name
 * @param {ServiceEntry} entry
 */
function view(ctx, name, entry) {
  const isBuiltIn = entry === BUILT_IN
  if (!isBuiltIn && !(entry.value instanceof Service && entry.fiber !== ctx.fiber)) return entry.value
  const known = views.get(ctx) ?? new Map()
  const key = isBuiltIn ? name : entry.value
  if (!known.has(key)) views.set(ctx, known.set(key, isBuiltIn ? ctx.platform.service(ctx, name) : bindToConsumer(entry.value, ctx)))
  return known.get(key)
}

/**
 * `ctx[name]`: a service that the plugin or one of its ancestors injects or provides.
 * @param {Context} ctx
 * @param {string} name
 */
function injected(ctx, name) {
  for (let fiber = ctx.lender ?? ctx.fiber; fiber; fiber = fiber.parent.fiber) {
    const entry = fiber.services.get(name)
    if (entry) return view(ctx, name, entry)
  }
  if (!ctx.fiber.plugin && !ctx.lender) return ctx.get(name)
  throw new Error(`cannot get property "${name}" without inject; add it to \`inject\`, or use ctx.get('${name}')`)
}

/** @type {ProxyHandler<Context>} */
const SERVICES = {
  get(target, key, ctx) {
    // Promises, JSON and debuggers probe for these.
    const isPlain = typeof key === 'symbol' || key in target || key === 'then' || key === 'toJSON' || key.startsWith('_')
    return isPlain ? Reflect.get(target, key, ctx) : injected(ctx, key)
  },
}

export class Context {
  static filter = FILTER

  /** @param {unknown} value */
  static is = value => value instanceof Context

  /** @type {string | undefined} */
  baseUrl
  /** @type {Fiber | undefined} During a call to another plugin's service, that plugin's fiber. Injected services are read from it. */
  lender
  realm = new Realm()
  events = new Events()
  fiber = /** @type {Fiber} */ (/** @type {unknown} */ (undefined))

  /** @param {Platform} platform */
  constructor(platform) {
    this.platform = platform
    // Every other context inherits from this one, so reading an unknown member ends up in the proxy.
    /** @type {Context} */
    this.root = new Fiber(new Proxy(this, SERVICES)).ctx
    return this.root
  }

  /**
   * A context like this one, with some members replaced.
   * @param {object} members
   * @returns {Context}
   */
  extend(members = {}) {
    return Object.create(this, Object.getOwnPropertyDescriptors(members))
  }

  /** @param {string} name */
  isolate(name) {
    return this.extend({ realm: new Realm(this.realm, [name]) })
  }

  /** The members that deal with services, under the name that some plugins use. */
  get reflect() {
    return { get: this.get.bind(this), set: this.set.bind(this), provide: this.provide.bind(this) }
  }

  /** @param {() => unknown} run */
  effect(run) {
    return this.fiber.effect(run)
  }

  /**
   * Starts a plugin, once the services that it injects are available. Awaiting the result waits until it has loaded.
   * @param {unknown} plugin
   * @param {unknown} [config]
   */
  plugin(plugin, config) {
    const fiber = new Fiber(this, define(plugin), () => config)
    /** @type {PromiseLike<Fiber>['then']} */
    const then = (loaded, failed) => fiber.await().then(() => fiber).then(loaded, failed)
    return new Proxy(fiber, {
      get(_, key) {
        const member = key === 'then' ? then : Reflect.get(fiber, key)
        return typeof member === 'function' ? member.bind(fiber) : member
      },
    })
  }

  /**
   * @param {string[] | Record<string, unknown>} inject
   * @param {(ctx: Context) => unknown} apply
   */
  inject(inject, apply) {
    return this.plugin({ inject, apply })
  }

  /**
   * Looks up a service without injecting it. Returns `undefined` if there is none.
   * @param {string} name
   * @returns {any}
   */
  get(name, onlyIfReady = true) {
    const entry = this.realm.find(name)
    if (!entry) return this.platform.has(this, name) ? view(this, name, BUILT_IN) : undefined
    const isReady = entry.fiber.state === FiberState.ACTIVE || entry.fiber === this.fiber
    return isReady || !onlyIfReady ? view(this, name, entry) : undefined
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  set(name, value) {
    const entry = this.realm.find(name)
    if (entry?.fiber !== this.fiber) throw new Error(`only the plugin that provides "${name}" may set it`)
    entry.value = value
  }

  /**
   * @param {string} name
   * @param {unknown} [value]
   */
  provide(name, value) {
    const { fiber } = this
    const { services } = this.realm.homeOf(name)
    return this.effect(() => {
      const existing = services.get(name)
      if (existing) throw new Error(`the service "${name}" is already provided by ${existing.fiber.name}; give each a group with \`isolate\``)
      const withdraw = this.platform.provided(this, name, value)
      const entry = { name, value, fiber }
      services.set(name, entry)
      fiber.services.set(name, entry)
      announce(fiber, name)
      return async () => {
        services.delete(name)
        withdraw()
        await Promise.all(announce(fiber, name).flatMap(consumer => (consumer === fiber ? [] : [consumer.inertia])))
        fiber.services.delete(name)
      }
    })
  }

  /**
   * @param {string | symbol} name
   * @param {Listener} listener
   * @param {boolean | ListenOptions} [options] `true` prepends.
   */
  on(name, listener, options) {
    if (typeof listener !== 'function') throw new TypeError(`the listener of ${String(name)} must be a function`)
    const { prepend = false, global = false } = typeof options === 'boolean' ? { prepend: options } : (options ?? {})
    return this.effect(() => [
      this.platform.listen(this, name, listener, { prepend, global }),
      this.events.add(name, { ctx: this, listener, global }, prepend),
    ])
  }

  /**
   * @param {string | symbol} name
   * @param {Listener} listener
   * @param {boolean | ListenOptions} [options]
   */
  once(name, listener, options) {
    const dispose = this.on(name, (...args) => (dispose(), listener(...args)), options)
    return dispose
  }

  /** @param {unknown[]} args */
  emit(...args) {
    this.events.emit(args)
  }

  /** @param {unknown[]} args */
  bail(...args) {
    return this.events.bail(args)
  }

  /** @param {unknown[]} args */
  serial(...args) {
    return this.events.serial(args)
  }

  /** @param {unknown[]} args */
  parallel(...args) {
    return this.events.parallel(args)
  }

  /** @param {unknown[]} args */
  waterfall(...args) {
    return this.events.waterfall(args)
  }
}

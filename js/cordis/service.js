// The base class of plugins that are services.
import { INIT } from './plugin.js'

/** @import { Context } from './context.js' */

/** The key under which a consumer's view of a service has the service itself. */
export const ORIGINAL = Symbol.for('cordis.original')

export class Service {
  /** A method of this name runs after the constructor, and may be asynchronous. */
  static init = INIT

  /**
   * @param {Context} ctx
   * @param {string} name Defaults to the class's `provide`.
   */
  constructor(ctx, name = Reflect.get(new.target, 'provide')) {
    this.ctx = ctx
    this.name = name
    ctx.provide(name, this)
  }
}

/**
 * The service as one consumer sees it: what a method registers through `this.ctx` is removed when that consumer unloads.
 * The method still runs on the real object, so private fields work.
 * @param {Service} service
 * @param {Context} consumer
 */
export function bindToConsumer(service, consumer) {
  const ctx = consumer.extend({ lender: service.ctx.fiber })
  return new Proxy(service, {
    get(_, key) {
      if (key === ORIGINAL) return service
      const member = Reflect.get(service, key)
      if (typeof member !== 'function' || key === 'constructor' || Object.hasOwn(service, key)) return member
      return (/** @type {unknown[]} */ ...args) => {
        const own = service.ctx
        service.ctx = ctx
        try {
          return member.apply(service, args)
        } finally {
          service.ctx = own
        }
      }
    },
    set: (_, key, value) => Reflect.set(service, key, value),
  })
}

import { Service } from '../../cordis/service.js'

/**
 * The base class of the plugins that provide the service `name`.
 * @param {string} name
 */
export const providerOf = name =>
  class extends Service {
    /** @param {import('../../cordis/context.js').Context} ctx */
    constructor(ctx) {
      super(ctx, name)
    }
  }

/**
 * Gives a provider the methods of one of qdsh's own services. Each call runs for the context that the provider has then.
 * @template {Function} T
 * @param {T} Provider @param {new (ctx: any) => any} BuiltIn
 */
export function delegate(Provider, BuiltIn) {
  const members = Object.entries(Object.getOwnPropertyDescriptors(BuiltIn.prototype))
  for (const [name] of members.filter(([name, { value }]) => value && name !== 'constructor')) {
    /** @this {{ ctx: unknown }} @param {unknown[]} args */
    function method(...args) {
      return new BuiltIn(this.ctx)[name](...args)
    }
    Object.defineProperty(Provider.prototype, name, { value: method, writable: true, configurable: true })
  }
  return Provider
}

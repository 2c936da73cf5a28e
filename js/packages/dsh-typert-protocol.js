// `@deepseek-ai/dsh-typert-protocol`: marks the methods of a service that a plugin's browser half may call.
import { Service } from '../cordis/service.js'
import { NamedError } from './internal/errors.js'
import { defined } from './internal/values.js'

export { isJsonValue as isRemoteJsonValue } from './dsh-util-values.js'

/** @typedef {{ method: string, exportName?: string, mode?: string, invocation: { kind: string, context?: string } }} Marker */

/** @type {WeakMap<object, Map<string, Marker>>} By the prototype of a service. */
const markers = new WeakMap()

/** @param {string} value */
export const isTypertRemoteSegment = value => typeof value === 'string' && /^(?!\.\.?$)[\w$.-]+$/.test(value)

/** @param {string} name */
function segment(name) {
  if (!isTypertRemoteSegment(name)) throw new TypeError(`a remote name is letters, digits and _$.-, and not ${JSON.stringify(name)}`)
  return name
}

/** @param {object} service @param {string} serviceKey @param {{ namespace?: string }} [options] */
export const bindTypertRemote = (service, serviceKey, { namespace = serviceKey } = {}) =>
  Object.freeze({ service, serviceKey: segment(serviceKey), namespace: segment(namespace) })

export class TypertRemoteService extends Service {
  /** @param {import('../cordis/context.js').Context} ctx @param {string} serviceKey @param {{ namespace?: string }} [options] */
  constructor(ctx, serviceKey, options) {
    super(ctx, serviceKey)
    this.typertRemote = bindTypertRemote(this, serviceKey, options)
  }
}

/** @param {Marker['invocation']} invocation @param {string | Record<string, any>} [options] A name, or options with one. */
function decorator(invocation, options = {}) {
  const { name, ...more } = typeof options === 'string' ? { name: options } : options
  if (name !== undefined) segment(name)
  return (/** @type {unknown} */ _method, /** @type {any} */ context) => {
    const method = context?.name
    if (typeof method !== 'string' || context.private || context.static) throw new TypeError('@Remote goes on a public method, as a standard decorator')
    const marker = Object.freeze(defined({ ...more, method, exportName: name === method ? undefined : name, invocation }))
    context.addInitializer(
      /** @this {object} */
      function () {
        const prototype = Object.getPrototypeOf(this)
        markers.set(prototype, (markers.get(prototype) ?? new Map()).set(method, marker))
      },
    )
  }
}

/** Used as `@Remote`, `@Remote('name')` or `@Remote({ name, mode })`. @param {any} first @param {unknown} [context] */
export const Remote = (first, context) =>
  typeof first === 'function' || context ? decorator({ kind: 'direct' })(first, context) : decorator({ kind: 'direct' }, first)

/** @param {string} key @param {string} [name] */
export const RemoteScope = (key, name) => decorator({ kind: 'context', context: segment(key) }, name)

/** @param {object} service @returns {Marker[]} */
export const remoteMethods = service => [...(markers.get(Object.getPrototypeOf(service))?.values() ?? [])]

/** A failure that a remote method means its caller to see. */
export class RemoteError extends NamedError {
  isDSHRemoteError = true

  /** @param {string} code @param {string} message @param {unknown} [details] @param {ErrorOptions} [options] */
  constructor(code, message, details, options) {
    super(message, options)
    this.code = code
    this.details = details
  }
}

/** It tests a field, since a plugin may bundle its own copy of the class. @param {any} error @returns {RemoteError | undefined} */
export const remoteErrorOf = error => (error?.isDSHRemoteError === true && typeof error.code === 'string' ? error : undefined)

export class TypertLookupFailure extends NamedError {
  /** @param {unknown} failure */
  constructor(failure) {
    super('the lookup was refused')
    this.failure = failure
  }
}

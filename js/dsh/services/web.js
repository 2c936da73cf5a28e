// The `web` service.
import { callback } from '../../host/callbacks.js'
import { request } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { codedError, lookupScope } from '../callers.js'
import { originOf, register } from '../registration.js'

export default class Web extends BuiltInService {
  /** @type {(asked: { query: string, maxResults?: number }, signal?: AbortSignal) => Promise<unknown>} */
  async search({ query, maxResults }, signal) {
    return request('web.search', [lookupScope(this.ctx), query, maxResults], signal)
  }

  /** @type {(asked: { url: string }, signal?: AbortSignal) => Promise<unknown>} */
  async fetch({ url }, signal) {
    return request('web.fetch', [lookupScope(this.ctx), url], signal)
  }

  /** @param {object} provider */
  registerSearchProvider(provider) {
    return this.#register('web.registerSearchProvider', 'search', provider)
  }

  /** @param {object} provider */
  registerFetchProvider(provider) {
    return this.#register('web.registerFetchProvider', 'fetch', provider)
  }

  /**
   * @param {string} method
   * @param {'search' | 'fetch'} verb
   * @param {any} provider
   */
  #register(method, verb, provider) {
    const { id } = provider
    if (typeof id !== 'string' || typeof provider[verb] !== 'function') throw new TypeError(`${method}() takes an id and a ${verb} function`)
    const run = callback(originOf(this.ctx, `the ${verb} provider "${id}"`), (asked, { signal }) => {
      if (provider.available?.() === false) throw codedError('WEB_PROVIDER_CONFIGURED_UNAVAILABLE', `the ${verb} provider "${id}" says that it is not available`)
      return provider[verb](asked, signal)
    })
    return register(this.ctx, method, { id, run })
  }
}

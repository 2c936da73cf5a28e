// The `lsp` service.
import { callback } from '../../host/callbacks.js'
import { request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { BuiltInService } from '../built-in-service.js'
import { codedError } from '../callers.js'
import { originOf, register, scopeOf } from '../registration.js'

export default class Lsp extends BuiltInService {
  /** @type {(query: object, signal?: AbortSignal) => Promise<unknown>} */
  async query(query, signal) {
    return request('lsp.query', [scopeOf(this.ctx), current.agent || null, query], signal)
  }

  /** @param {any} provider */
  registerProvider(provider) {
    const { id, extensionToLanguage: languages } = provider
    if (typeof id !== 'string' || !languages || typeof provider.query !== 'function') {
      throw codedError('LSP_INVALID_PROVIDER', 'lsp.registerProvider() takes an id, extensionToLanguage and a query function')
    }
    const run = callback(originOf(this.ctx, `the LSP provider "${id}"`), (query, { signal }) => provider.query(query, signal))
    return register(this.ctx, 'lsp.registerProvider', { id, languages, run })
  }
}

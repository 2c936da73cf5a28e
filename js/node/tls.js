import { SecureContext } from './internal/net/tls-options.js'
import { Server, TLSSocket, connect } from './internal/net/tls.js'

export default {
  SecureContext, Server, TLSSocket, connect, DEFAULT_MIN_VERSION: 'TLSv1.2', DEFAULT_MAX_VERSION: 'TLSv1.3',
  /** @param {unknown[]} args */
  createServer: (...args) => new Server(...args),
  /** @param {object} [options] */
  createSecureContext: options => new SecureContext(options ?? {}),
}

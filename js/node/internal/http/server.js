// `http.Server` and `https.Server`, which differ in the server beneath them.
import { refuseOptions } from '../net/errors.js'
import { defineClass } from '../stream/base.js'
import { Connection } from './connection.js'

/** @param {any} Parent @param {string} event The event that gives it a connection. @param {object} [defaults] Options of `Parent`. */
export const defineServer = (Parent, event, defaults) => defineClass('Server', Parent, (server, ...args) => {
  const listener = args.find(arg => typeof arg === 'function')
  const options = args.find(arg => typeof arg === 'object') ?? {}
  refuseOptions('createServer', options, ['insecureHTTPParser', 'uniqueHeaders', 'rejectNonStandardBodyWrites', 'shouldUpgradeCallback'])
  Parent.call(server, { noDelay: true, ...defaults, ...options, allowHalfOpen: true })
  const { keepAliveTimeout = 5000, headersTimeout = 60_000, requestTimeout = 300_000, requireHostHeader = true } = options
  const { maxHeaderSize, joinDuplicateHeaders, IncomingMessage, ServerResponse } = options
  Object.assign(server, { timeout: 0, keepAliveTimeout, headersTimeout, requestTimeout, requireHostHeader, maxHeaderSize, joinDuplicateHeaders })
  Object.assign(server, { _classes: { IncomingMessage, ServerResponse }, _served: new Set(), _isClosing: false })
  server.on(event, (/** @type {unknown} */ socket) => new Connection(server, socket))
  server.on('listening', () => (server._isClosing = false))
  if (listener) server.on('request', listener)
}, {
  /** @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    this.timeout = ms
    return callback ? this.on('timeout', callback) : this
  },

  /** @param {Function} [callback] */
  close(callback) {
    this._isClosing = true
    this.closeIdleConnections()
    return Parent.prototype.close.call(this, callback)
  },

  closeAllConnections() {
    for (const { socket } of this._served) socket.destroy()
  },

  closeIdleConnections() {
    for (const { socket, isIdle } of this._served) if (isIdle) socket.destroy()
  },
})

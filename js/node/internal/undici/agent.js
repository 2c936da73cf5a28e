// Dispatchers that make their own connections. They use `node:http`, and so ignore qdsh's proxy variables.
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { URL } from '../../../globals/url.js'
import http from '../../http.js'
import { pairsOf } from '../http/headers.js'
import { optionsOfUrl } from '../http/request.js'
import { connect as connectPlain } from '../net/socket.js'
import { connect as connectTls } from '../net/tls.js'
import { Dispatcher } from './dispatcher.js'
import { errors } from './errors.js'

/** @import { Hop, Sent } from '../../../globals/fetch.js' */
/** @typedef {(target: any, callback: (error: unknown, socket?: any) => void) => unknown} Connector */

/** @param {any} [options] Those of `net.connect` and `tls.connect`. @returns {Connector} */
export function buildConnector({ timeout = 10_000, socketPath, ...options } = {}) {
  return ({ hostname, port, protocol, servername, httpSocket }, callback) => {
    const isSecure = protocol === 'https:'
    const target = { noDelay: true, ...options, path: socketPath, host: hostname, port: port || (isSecure ? 443 : 80) }
    const socket = isSecure ? connectTls({ ...target, servername: servername || options.servername, socket: httpSocket }) : connectPlain(target)
    const expire = () => socket.destroy(new errors.ConnectTimeoutError(`Connect Timeout Error (${hostname}:${target.port}, ${timeout} ms)`))
    const timer = timeout > 0 ? setTimeout(expire, timeout).unref() : undefined
    /** @param {unknown} [error] */
    function settle(error) {
      clearTimeout(timer)
      socket.off('error', settle)
      callback(error ?? null, error ? undefined : socket)
    }
    return socket.on('error', settle).once(isSecure ? 'secureConnect' : 'connect', () => settle())
  }
}

/** @param {any} options @returns {Connector} */
export function connectorOf({ connect, connectTimeout, socketPath, localAddress, autoSelectFamily, autoSelectFamilyAttemptTimeout }) {
  if (typeof connect === 'function') return connect
  return buildConnector({ timeout: connectTimeout, socketPath, localAddress, autoSelectFamily, autoSelectFamilyAttemptTimeout, ...connect })
}

/** @param {any} error */
function translate(error) {
  if (error?.code === 'HPE_HEADER_OVERFLOW') return new errors.HeadersOverflowError('Headers Overflow Error')
  return error?.code === 'ECONNRESET' && !error.syscall ? new errors.SocketError('other side closed') : error
}

/** @param {Connector} connect @param {string} protocol @param {any} options */
function newPool(connect, protocol, { connections, pipelining, keepAliveTimeout = 4000 }) {
  const pool = new http.Agent({ keepAlive: pipelining !== 0, maxSockets: connections, timeout: keepAliveTimeout })
  /** @param {any} target @param {any} callback */
  const createConnection = ({ host, port }, callback) => void connect({ hostname: host, host: `${host}:${port}`, port, protocol }, callback)
  return Object.assign(pool, { protocol, defaultPort: protocol === 'https:' ? 443 : 80, createConnection })
}

export class Agent extends Dispatcher {
  #pools
  #maxHeaderSize

  /** @param {any} [given] */
  constructor(given) {
    const options = given ?? {}
    super(options)
    const connect = connectorOf(options)
    this.#pools = new Map(['http:', 'https:'].map(protocol => [protocol, newPool(connect, protocol, options)]))
    this.#maxHeaderSize = options.maxHeaderSize
  }

  /** The `http.Agent` for a protocol. @param {any} url */
  _poolFor(url) { return this.#pools.get(url.protocol) }

  /** @param {Hop} hop @returns {Sent} */
  _send({ url, method, headers, body }) {
    const fields = { accept: '*/*', 'user-agent': 'undici', ...Object.fromEntries(headers) }
    const request = http.request({ ...optionsOfUrl(url), auth: undefined, method, headers: fields, agent: this._poolFor(url), maxHeaderSize: this.#maxHeaderSize })
    /** @type {AsyncIterator<Uint8Array>} */
    let chunks
    const head = new Promise((resolve, reject) => {
      request.on('error', (/** @type {unknown} */ error) => reject(translate(error)))
      request.on('close', () => reject(new errors.SocketError('other side closed')))
      request.on('response', (/** @type {any} */ response) => {
        chunks = response[Symbol.asyncIterator]()
        resolve({ status: response.statusCode, statusText: response.statusMessage, headers: pairsOf(response.rawHeaders) })
      })
    })
    request.end(body)
    const read = () => chunks.next().then(({ value }) => value ?? null, error => Promise.reject(translate(error)))
    return { head, read, close: () => void request.destroy() }
  }

  _release() { for (const pool of this.#pools.values()) pool.destroy() }
}

/** An agent for one origin. As in `undici`, every request goes there, whatever its URL. */
export class Pool extends Agent {
  #origin

  /** @param {unknown} origin @param {object} [options] */
  constructor(origin, options) {
    super({ ...options, origin })
    this.#origin = /** @type {any} */ (new URL(`${origin}`)).origin
  }

  /** @param {Hop} hop */
  _send(hop) { return super._send({ ...hop, url: new URL(this.#origin + hop.url.pathname + hop.url.search) }) }
}

export class Client extends Pool {
  /** @param {unknown} origin @param {object} [options] */
  constructor(origin, options) { super(origin, { ...options, connections: 1 }) }
}

// `ClientRequest`, `request` and `get`.
import { URL } from '../../../globals/url.js'
import { current } from '../../../host/port.js'
import { aborted, coded, wrongType } from '../errors.js'
import { refuseOptions, reset, toPort } from '../net/errors.js'
import { Buffer, defineClass, later } from '../stream/base.js'
import { obtain } from './agent.js'
import { exchange } from './exchange.js'
import { validateHeaderName } from './headers.js'
import { OutgoingMessage, emitClose, storeHead } from './outgoing.js'

const WITHOUT_BODY = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT']

/** @param {any} url */
export function optionsOfUrl({ protocol, hostname, port, pathname, search, username, password }) {
  const auth = username || password ? `${decodeURIComponent(username)}:${decodeURIComponent(password)}` : undefined
  return { protocol, hostname: hostname.replace(/^\[|\]$/g, ''), path: pathname + search, ...(port && { port: Number(port) }), ...(auth && { auth }) }
}

/** A URL, options, or both, and then a callback. @param {any[]} args @returns {[any, Function | undefined]} */
function normalize(args) {
  const [first, second] = args.filter(arg => typeof arg !== 'function')
  const base = typeof first === 'string' ? optionsOfUrl(new URL(first)) : first instanceof URL ? optionsOfUrl(first) : first
  return [{ ...base, ...second }, args.find(arg => typeof arg === 'function')]
}

/** @param {unknown} path */
function checkPath(path) {
  if (/[^\x21-\xff]/.test(`${path}`)) throw coded('ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters')
  return `${path}`
}

/** @param {any} options @param {any} module `http` or `https`. */
function chooseAgent({ agent, createConnection }, module) {
  if (agent === false) return new module.Agent()
  if (agent && typeof agent.addRequest !== 'function') throw wrongType('options.agent', 'an agent', agent)
  return agent ?? (createConnection ? undefined : module.globalAgent)
}

/**
 * Proxy agents compute `protocol` and `defaultPort` by looking for Node's own files in the stack, so only plain values count.
 * @param {any} agent @param {string} name
 */
const fieldOf = (agent, name) => agent && Object.getOwnPropertyDescriptor(agent, name)?.value

/** @param {any} request @param {any} options @param {{ module: any, protocol: string, port: number }} scheme */
function start(request, options, scheme) {
  refuseOptions('request', options, ['insecureHTTPParser', 'uniqueHeaders'])
  const agent = chooseAgent(options, scheme.module)
  const [protocol, expected] = [options.protocol || scheme.protocol, fieldOf(agent, 'protocol') ?? scheme.protocol]
  if (protocol !== expected) throw coded('ERR_INVALID_PROTOCOL', `Protocol "${protocol}" not supported. Expected "${expected}"`)
  const defaultPort = options.defaultPort || fieldOf(agent, 'defaultPort') || scheme.port
  const [host, port, method] = [options.hostname || options.host || 'localhost', toPort(options.port || defaultPort), options.method || 'GET']
  validateHeaderName(method, 'Method')
  const { timeout, maxHeaderSize, joinDuplicateHeaders, signal } = options
  const shouldKeepAlive = Boolean(agent?.keepAlive || Number.isFinite(agent?.maxSockets))
  Object.assign(request, { agent, protocol, host, timeout, maxHeaderSize, joinDuplicateHeaders, shouldKeepAlive })
  Object.assign(request, { method: method.toUpperCase(), path: checkPath(options.path || '/'), aborted: false, reusedSocket: false, res: null })

  request.setHeaders(options.headers)
  if (options.setHost !== false && !request.hasHeader('host')) {
    request.setHeader('Host', `${/^[^[].*:.*:|^::/.test(host) ? `[${host}]` : host}${port === Number(defaultPort) ? '' : `:${port}`}`)
  }
  if (options.auth && !request.hasHeader('authorization')) request.setHeader('Authorization', `Basic ${Buffer.from(options.auth).toString('base64')}`)
  if (request.hasHeader('expect')) request.flushHeaders()

  const abort = () => request.destroy(aborted(signal))
  if (signal?.aborted) return abort()
  signal?.addEventListener('abort', abort)
  request.once('close', () => signal?.removeEventListener('abort', abort))

  const target = { ...options, protocol, host, port, defaultPort, signal: undefined, secureEndpoint: protocol === 'https:' }
  if (agent) agent.addRequest(request, target)
  else obtain(settle => options.createConnection({ ...target, path: options.socketPath }, settle), (error, socket) => request.onSocket(socket, error))
}

/** @type {{ module: any, protocol: string, port: number }} `node:http` fills in the module. */
export const HTTP = { module: undefined, protocol: 'http:', port: 80 }

export const ClientRequest = defineClass('ClientRequest', OutgoingMessage, (request, ...args) => {
  const [{ _scheme = HTTP, ...options }, callback] = normalize(args)
  OutgoingMessage.call(request)
  request._context = { ...current }
  if (callback) request.once('response', callback)
  start(request, options, _scheme)
}, {
  _implicitHeader() {
    validateHeaderName(this.method, 'Method')
    // Node would send the body of a GET or DELETE with no length, which servers take for the next request.
    const expectsBody = !WITHOUT_BODY.includes(this.method) || this._contentLength > 0 || this._hasWritten
    storeHead(this, `${this.method} ${checkPath(this.path)} HTTP/1.1`, { mayChunk: true, expectsBody })
  },

  /** An agent calls this. @param {any} socket @param {unknown} [error] */
  onSocket(socket, error) {
    if (error) return void this.destroy(error)
    // The socket may fail before the exchange listens to it.
    const early = (/** @type {unknown} */ failure) => this.destroy(failure)
    socket.on('error', early)
    later(() => {
      if (this.destroyed || socket.destroyed) return void (this.destroy(socket.errored), socket.destroy())
      exchange(this, socket.off('error', early))
    })
  },

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this
    Object.assign(this, { destroyed: true, errored: error ?? null })
    if (this.res?.complete) this.res.resume()
    if (this._inExchange) this.socket.destroy(error)
    else later(() => {
      try {
        if (error || !(this.aborted || this.res)) this.emit('error', error ?? reset('socket hang up'))
      } finally {
        emitClose(this)
      }
    })
    return this
  },

  abort() {
    if (!this.aborted) later(() => this.emit('abort'))
    this.aborted = true
    this.destroy()
  },

  /** @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.once('timeout', callback)
    this.timeout = ms
    if (this._inExchange) this.socket.setTimeout?.(ms)
    return this
  },

  /** @param {boolean} [on] */
  setNoDelay(on) { withSocket(this, socket => socket.setNoDelay?.(on)) },
  /** @param {boolean} [on] @param {number} [ms] */
  setSocketKeepAlive(on, ms) { withSocket(this, socket => socket.setKeepAlive?.(on, ms)) },
})

/** @param {any} request @param {(socket: any) => void} task */
const withSocket = (request, task) => (request.socket ? task(request.socket) : request.once('socket', task))

/** `request` and `get` of one module. @param {typeof HTTP} scheme */
export function clientFunctions(scheme) {
  /** @param {unknown[]} args */
  function request(...args) {
    const [options, callback] = normalize(args)
    return new ClientRequest({ ...options, _scheme: scheme }, callback)
  }
  return { request, get: (/** @type {unknown[]} */ ...args) => request(...args).end() }
}

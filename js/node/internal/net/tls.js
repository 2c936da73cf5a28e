// TLS over any duplex stream, as a client and as a server.
import native from 'qdsh:native'
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { refuse } from '../../../host/unsupported.js'
import { defineClass, fault, later } from '../stream/base.js'
import { normalizeArgs, reset } from './errors.js'
import { Server as NetServer } from './server.js'
import { Socket, attach, connect as connectPlain, receive } from './socket.js'
import { sessionOptions } from './tls-options.js'

/** @import { TlsSession } from 'qdsh:native' */
/** @import { Transport } from './socket.js' */

const ADDRESSES = ['localAddress', 'localPort', 'localFamily', 'remoteAddress', 'remotePort', 'remoteFamily']
const HANDSHAKE_MS = 120_000

/** @param {any} raw @param {TlsSession} session @returns {Transport} */
const transportOver = (raw, session) => ({
  read: () => raw.resume(),
  write(bytes, done) {
    session.send(bytes)
    raw.write(session.takeOutput(), done)
  },
  shutdown(done) {
    session.close()
    // The peer may have closed first, which is no failure.
    if (raw.writable) raw.end(session.takeOutput(), () => done())
    else done()
  },
  close: () => raw.destroy(),
  configure: (setting, ...args) => (raw._link ? raw._link.transport?.configure(setting, ...(/** @type {[]} */ (args))) : undefined),
})

/** Feeds the session from `raw`. The socket's own writes wait for the handshake. @param {any} socket @param {any} raw @param {TlsSession} session @param {string} event */
function run(socket, raw, session, event) {
  let hasEnded = false
  function flush() {
    const output = session.takeOutput()
    if (output.length > 0 && raw.writable) raw.write(output)
  }
  function end() {
    if (!socket._agreed) socket.destroy(reset('The connection closed before TLS was set up'))
    else if (!hasEnded) receive(socket, null)
    hasEnded = true
  }
  /** @param {Uint8Array} bytes */
  function feed(bytes) {
    let received
    try {
      received = session.receive(bytes)
    } catch (error) {
      flush()
      return void socket.destroy(error)
    }
    flush()
    const agreed = !socket._agreed && session.agreed()
    if (agreed) {
      const { authorized, authorizationError, alpnProtocol } = (socket._agreed = agreed)
      Object.assign(socket, { authorized, authorizationError, alpnProtocol: alpnProtocol ?? false })
      // A listener may check `authorized` and destroy the socket, before anything is sent.
      socket.emit(event)
      if (!socket.destroyed) attach(socket, transportOver(raw, session))
    }
    const [plain, closed] = received
    if (plain.length > 0 && !receive(socket, plain)) raw.pause()
    if (closed) end()
  }
  const copyAddresses = () => ADDRESSES.forEach(name => (socket[name] = raw[name]))
  raw.allowHalfOpen = true
  raw.on('data', feed).on('end', end).resume()
  raw.on('error', (/** @type {Error} */ error) => hasEnded || socket.destroy(error))
  // What was received stays readable after the end.
  raw.on('close', () => hasEnded || socket.destroy())
  raw.on('lookup', (/** @type {unknown[]} */ ...args) => socket.emit('lookup', ...args))
  raw.on('connect', () => {
    socket.connecting = false
    copyAddresses()
    socket.emit('connect')
  })
  socket.once('close', () => raw.destroy())
  socket.connecting = Boolean(raw.connecting)
  copyAddresses()
  flush()
}

export const TLSSocket = defineClass('TLSSocket', Socket, (socket, raw, given) => {
  const options = given ?? {}
  if (!raw) refuse('node:tls.TLSSocket without a socket')
  const name = options.isServer ? undefined : options.servername || options.host || 'localhost'
  const session = native.tlsSession(sessionOptions(options, name))
  Socket.call(socket, { allowHalfOpen: options.allowHalfOpen, highWaterMark: options.highWaterMark, signal: options.signal })
  Object.assign(socket, { encrypted: true, authorized: false, authorizationError: null, alpnProtocol: null, servername: options.servername || false })
  // `connect` makes its stream only now, so that wrong options open no connection.
  run(socket, typeof raw === 'function' ? raw() : raw, session, options.isServer ? 'secure' : 'secureConnect')
}, {
  getProtocol() { return this._agreed?.version ?? null },
  isSessionReused: () => false,
  getSession() {},
  getPeerCertificate: () => refuse('node:tls.TLSSocket.getPeerCertificate'),
  getPeerX509Certificate: () => refuse('node:tls.TLSSocket.getPeerX509Certificate'),
  getCipher: () => refuse('node:tls.TLSSocket.getCipher'),
})

/** @param {any[]} args As for `net.connect`, and options may follow a port, a host or a path. */
export function connect(...args) {
  const [first, callback] = normalizeArgs(args)
  const options = { ...first, ...args.findLast(arg => typeof arg === 'object') }
  const socket = new TLSSocket(options.socket ?? (() => connectPlain({ ...options, timeout: 0, signal: undefined })), { ...options, isServer: false })
  if (options.timeout) socket.setTimeout(options.timeout)
  return callback ? socket.once('secureConnect', callback) : socket
}

/** @param {any} server @param {any} raw @param {any} options */
function shakeHands(server, raw, options) {
  const socket = Object.assign(new TLSSocket(raw, { ...options, isServer: true }), { server })
  const expire = () => socket.destroy(fault('ERR_TLS_HANDSHAKE_TIMEOUT', 'TLS handshake timeout'))
  const timer = setTimeout(expire, options.handshakeTimeout ?? HANDSHAKE_MS).unref()
  const failed = (/** @type {Error} */ error) => server.emit('tlsClientError', error, socket)
  socket.on('error', failed).once('close', () => clearTimeout(timer))
  socket.once('secure', () => {
    clearTimeout(timer)
    // By then the socket can be written to.
    later(() => server.emit('secureConnection', socket.off('error', failed)))
  })
}

export const Server = defineClass('Server', NetServer, (server, ...args) => {
  const listener = args.find(arg => typeof arg === 'function')
  const options = args.find(arg => typeof arg === 'object') ?? {}
  // A wrong key or certificate is reported now, and not to the first client.
  native.tlsSession(sessionOptions(options))
  NetServer.call(server, options, (/** @type {unknown} */ raw) => shakeHands(server, raw, options))
  if (listener) server.on('secureConnection', listener)
}, {})

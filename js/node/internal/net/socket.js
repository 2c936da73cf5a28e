// `net.Socket`.
import native from 'qdsh:native'
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { Task } from '../../../host/task.js'
import { coded } from '../errors.js'
import { Buffer, addAbortSignal, defineClass, fault, later } from '../stream/base.js'
import { Duplex } from '../stream/duplex.js'
import { isIP } from './addresses.js'
import { Dialer } from './dial.js'
import { normalizeArgs, refuseOptions, systemError, toPort } from './errors.js'

/** @import { Offered } from 'qdsh:native' */
/** @import { Callback } from '../stream/base.js' */

/**
 * What a socket reads and writes: a native connection, or TLS over another stream.
 * @typedef {object} Transport
 * @property {() => void} read Asks for more, which comes through `receive`.
 * @property {(bytes: Uint8Array, done: Callback) => void} write
 * @property {(done: Callback) => void} shutdown
 * @property {(error: unknown) => void} close
 * @property {(setting: string, ...args: any[]) => void} configure
 */

/** @param {any} socket @param {Uint8Array | null} chunk @returns {boolean} Whether the socket has room for more. */
export function receive(socket, chunk) {
  if (socket.destroyed) return false
  socket._link.timer?.refresh()
  socket.bytesRead += chunk?.length ?? 0
  const hasRoom = socket.push(chunk)
  // The end is reported even if nobody reads.
  if (!chunk) socket.read(0)
  return hasRoom
}

/** @param {any} socket @param {number} id @returns {Transport} */
function nativeTransport(socket, id) {
  const handle = native.openSocket(id)
  const [reader, writer] = [new Task(handle.reader), new Task(handle.writer)]
  /** @type {Record<string, Function>} */
  const settings = { ref: () => reader.ref(), unref: () => reader.unref(), ...(/** @type {object} */ (handle)) }
  return {
    read: () => void reader.read().then(chunk => receive(socket, chunk), error => socket.destroy(systemError(error, 'read'))),
    write(bytes, done) {
      let count
      try {
        count = handle.tryWrite(bytes)
      } catch (error) {
        return done(systemError(error, 'write'))
      }
      if (count === bytes.length) done()
      else writer.ask(bytes.subarray(count)).then(() => done(), error => done(socket.destroyed ? null : systemError(error, 'write')))
    },
    shutdown(done) {
      try {
        handle.shutdown()
      } catch {
        // The peer has gone, which the reading side reports.
      }
      done()
    },
    close() {
      reader.close()
      writer.close()
    },
    configure: (setting, ...args) => settings[setting](...args),
  }
}

/** Starts what waited for the connection. @param {any} socket @param {Transport} transport */
export function attach(socket, transport) {
  socket._link.transport = transport
  socket._link.timer?.refresh()
  for (const task of socket._link.waiting.splice(0)) task(transport)
  // Reading at once shows when the peer closes.
  socket.read(0)
}

/** @param {any} socket @param {(transport: Transport) => void} task */
function withTransport(socket, task) {
  if (socket._link.transport) task(socket._link.transport)
  else socket._link.waiting.push(task)
  return socket
}

/** @param {any} socket @param {Offered} offered */
export function open(socket, { id, local, remote }) {
  if (local) Object.assign(socket, { localAddress: local.address, localPort: local.port, localFamily: `IPv${isIP(local.address)}` })
  if (remote) Object.assign(socket, { remoteAddress: remote.address, remotePort: remote.port, remoteFamily: `IPv${isIP(remote.address)}` })
  attach(socket, nativeTransport(socket, id))
  return socket
}

export const Socket = defineClass('Socket', Duplex, (socket, given) => {
  const options = given ?? {}
  refuseOptions('net.Socket', options, ['fd', 'handle', 'onread'])
  const { readable, writable, highWaterMark, readableHighWaterMark, writableHighWaterMark } = options
  // `_destroy` emits `close`, which has an argument here.
  Duplex.call(socket, { readable, writable, highWaterMark, readableHighWaterMark, writableHighWaterMark, allowHalfOpen: Boolean(options.allowHalfOpen), emitClose: false })
  Object.assign(socket, { connecting: false, bytesRead: 0, bytesWritten: 0, _link: { waiting: [], blockList: options.blockList } })
  if (options.noDelay) socket.setNoDelay()
  if (options.keepAlive) socket.setKeepAlive(true, options.keepAliveInitialDelay)
  if (options.signal) addAbortSignal(options.signal, socket)
}, {
  get pending() { return !this._link.transport || this.destroyed },
  get bufferSize() { return this.writableLength },
  get readyState() {
    if (this.connecting) return 'opening'
    return this.readable ? (this.writable ? 'open' : 'readOnly') : this.writable ? 'writeOnly' : 'closed'
  },

  address() { return this.localAddress ? { address: this.localAddress, family: this.localFamily, port: this.localPort } : {} },

  /** @param {unknown[]} args */
  connect(...args) {
    const [given, callback] = normalizeArgs(args)
    if (!given.path && given.port === undefined) throw coded('ERR_MISSING_ARGS', 'A connection needs a port or a path')
    if (this.connecting || this._link.transport || this.destroyed) throw fault('ERR_SOCKET_CLOSED', 'A socket connects only once in qdsh; make a new one')
    const options = given.path ? given : { blockList: this._link.blockList, ...given, host: given.host || 'localhost', port: toPort(given.port) }
    if (callback) this.once('connect', callback)
    this.connecting = true
    this._link.dialer = new Dialer(this, options, offered => {
      this.connecting = false
      open(this, offered)
      this._link.dialer.cancel()
      this.emit('connect')
      this.emit('ready')
    })
    return this
  },

  /** @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    if (!(ms >= 0)) throw coded('ERR_OUT_OF_RANGE', 'A timeout must be a number of milliseconds', RangeError)
    clearTimeout(this._link.timer)
    this.timeout = ms
    this._link.timer = ms > 0 && !this.destroyed ? setTimeout(() => this.emit('timeout'), Math.min(ms, 2 ** 31 - 1)).unref() : undefined
    if (callback) this[ms > 0 ? 'once' : 'off']('timeout', callback)
    return this
  },

  setNoDelay(on = true) { return withTransport(this, transport => transport.configure('setNoDelay', Boolean(on))) },
  setKeepAlive(on = false, ms = 0) { return withTransport(this, transport => transport.configure('setKeepAlive', Boolean(on), Math.max(ms / 1000, 0) | 0)) },
  ref() { return withTransport(this, transport => transport.configure('ref')) },
  unref() { return withTransport(this, transport => transport.configure('unref')) },

  resetAndDestroy() {
    this._link.transport?.configure('resetOnClose')
    return this.destroy()
  },

  destroySoon() {
    if (this.writableFinished) this.destroy()
    else this.end().once('finish', () => this.destroy())
  },

  _read() { withTransport(this, transport => transport.read()) },

  /** @param {{ chunk: Uint8Array }[]} writes @param {Callback} done */
  _writev(writes, done) {
    /** @type {any} */
    const bytes = writes.length === 1 ? writes[0].chunk : Buffer.concat(writes.map(({ chunk }) => chunk))
    this.bytesWritten += bytes.length
    this._link.timer?.refresh()
    if (!this._link.transport) this._link.unsent = done
    withTransport(this, transport => {
      this._link.unsent = undefined
      transport.write(bytes, done)
    })
  },

  /** @param {Callback} done */
  _final(done) { withTransport(this, transport => transport.shutdown(done)) },

  /** @param {unknown} error @param {Callback} done */
  _destroy(error, done) {
    const { timer, dialer, transport, unsent } = this._link
    clearTimeout(timer)
    Object.assign(this._link, { timer: undefined, waiting: [] })
    this.connecting = false
    dialer?.cancel()
    transport?.close(error)
    done(error)
    later(() => {
      unsent?.(error ?? fault('ERR_SOCKET_CLOSED_BEFORE_CONNECTION', 'The socket closed before it connected'))
      this.emit('close', Boolean(error))
    })
  },
})

/** @param {unknown[]} args */
export function connect(...args) {
  const [options, callback] = normalizeArgs(args)
  const socket = new Socket(options)
  if (options.timeout) socket.setTimeout(options.timeout)
  return socket.destroyed ? socket : socket.connect(options, callback)
}

/** The socket of a request that qdsh's own server, which listens on loopback, has received. @param {number} id */
export function adopt(id, { localPort = 0 } = {}) {
  const address = '127.0.0.1'
  return open(new Socket({ allowHalfOpen: true }), { id, local: { address, port: localPort }, remote: { address, port: 0 } })
}

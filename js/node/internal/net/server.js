// `net.Server`.
import native from 'qdsh:native'
import { setTimeout } from '../../../globals/timers.js'
import { Task } from '../../../host/task.js'
import EventEmitter from '../../events.js'
import { defineClass, fault, later } from '../stream/base.js'
import { isIP } from './addresses.js'
import { normalizeArgs, refuseOptions, systemError, toPort } from './errors.js'
import { lookup } from './lookup.js'
import { Socket, open } from './socket.js'

/** How long to wait after a failed accept, which usually means that no file descriptor is free. */
const RETRY_MS = 100

/** With no host, it listens on every address of both families, or of IPv4 where there is no IPv6. @param {any} options */
function bind({ path, host, port, backlog, ipv6Only }) {
  const at = (/** @type {string} */ address) => native.listen({ local: { address, port }, backlog: backlog || 511, ipv6Only: Boolean(ipv6Only) })
  if (path) return native.listen({ path })
  if (host) return at(host)
  try {
    return at('::')
  } catch (/** @type {any} */ error) {
    if (error.code === 'EADDRINUSE') throw error
    return at('0.0.0.0')
  }
}

/** @param {any} server @param {any} options */
function start(server, options) {
  let bound
  try {
    bound = bind(options)
  } catch (error) {
    const place = options.path ? { address: options.path } : { address: options.host ?? '::', port: options.port }
    return later(() => server.emit('error', systemError(error, 'listen', place)))
  }
  const [local, handle, free] = bound
  const address = local ? { address: local.address, family: `IPv${isIP(local.address)}`, port: local.port } : options.path
  const listener = { address, task: new Task(handle), free }
  server._listener = listener
  if (!server._referenced) listener.task.unref()
  later(() => server._listener === listener && server.emit('listening'))
  accept(server, listener)
}

/** @param {any} server @param {{ task: Task }} listener */
function accept(server, listener) {
  const isOpen = () => server._listener === listener
  listener.task.ask().then(offered => {
    if (!isOpen()) return
    const socket = open(new Socket(server._socketOptions), offered)
    accept(server, listener)
    admit(server, socket)
  }, error => {
    if (!isOpen()) return
    setTimeout(() => isOpen() && accept(server, listener), RETRY_MS)
    if (error.code !== 'ECONNABORTED') server.emit('error', systemError(error, 'accept'))
  })
}

/** @param {any} server @param {any} socket */
function admit(server, socket) {
  const { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily } = socket
  if (remoteAddress && server._blockList?.check(remoteAddress, remoteFamily)) return void socket.destroy()
  if (server._connections >= (server.maxConnections ?? Infinity)) {
    socket.destroy()
    return void server.emit('drop', { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily })
  }
  server._connections++
  socket.server = server
  socket.once('close', () => {
    server._connections--
    closeIfDrained(server)
  })
  if (server.pauseOnConnect) socket.pause()
  server.emit('connection', socket)
}

/** @param {any} server */
const closeIfDrained = server => server.listening || server._connections > 0 || later(() => server.emit('close'))

export const Server = defineClass('Server', EventEmitter, (server, ...args) => {
  const listener = args.find(arg => typeof arg === 'function')
  const { allowHalfOpen, noDelay, keepAlive, keepAliveInitialDelay, highWaterMark, pauseOnConnect, blockList } = args.find(arg => typeof arg === 'object') ?? {}
  const _socketOptions = { allowHalfOpen, noDelay, keepAlive, keepAliveInitialDelay, highWaterMark }
  Object.assign(server, { _socketOptions, pauseOnConnect, _blockList: blockList, _connections: 0, _referenced: true, _listener: null, _starting: null })
  if (listener) server.on('connection', listener)
}, {
  get listening() { return this._listener !== null },

  address() { return this._listener?.address ?? null },

  /** @param {unknown[]} args */
  listen(...args) {
    const [given, callback] = normalizeArgs(args)
    refuseOptions('listen', given, ['fd', 'handle', '_link', '_listener', 'reusePort', 'readableAll', 'writableAll'])
    if (this.listening) throw fault('ERR_SERVER_ALREADY_LISTEN', 'The server is listening already')
    const options = (this._starting = { ...given, port: toPort(given.port ?? 0) })
    if (callback) this.once('listening', callback)
    if (options.signal?.aborted) return this.close()
    options.signal?.addEventListener('abort', () => this.listening && this.close())
    if (!options.host || isIP(options.host)) start(this, options)
    else lookup(options.host).then(({ address }) => this._starting === options && start(this, { ...options, host: address }), error => this.emit('error', error))
    return this
  },

  /** @param {Function} [callback] */
  close(callback) {
    const listener = this._listener
    if (callback) this.once('close', () => (listener ? callback.call(this) : callback(fault('ERR_SERVER_NOT_RUNNING', 'Server is not running.'))))
    this._listener = this._starting = null
    listener?.free()
    listener?.task.close()
    closeIfDrained(this)
    return this
  },

  [Symbol.asyncDispose]() { return new Promise(resolve => this.close(() => resolve(undefined))) },

  /** @param {Function} callback */
  getConnections(callback) {
    later(() => callback(null, this._connections))
    return this
  },

  ref() {
    this._referenced = true
    this._listener?.task.ref()
    return this
  },

  unref() {
    this._referenced = false
    this._listener?.task.unref()
    return this
  },
})

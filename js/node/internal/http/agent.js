// `http.Agent`: a pool of connections. Proxy packages override `addRequest`, `createSocket`, `createConnection` and `getName`.
import EventEmitter from '../../events.js'
import { isIP } from '../net/addresses.js'
import { refuseOptions } from '../net/errors.js'
import { connect } from '../net/socket.js'
import { defineClass } from '../stream/base.js'

/** @typedef {(error: unknown, socket?: any) => void} OnSocket */

/** @param {Record<string, any[]>} lists @param {string} name @param {unknown} item */
function remove(lists, name, item) {
  const rest = lists[name]?.filter(other => other !== item) ?? []
  if (rest.length > 0) lists[name] = rest
  else delete lists[name]
}

/** A connection is either returned or passed to the callback. @param {(callback: OnSocket) => any} create @param {OnSocket} callback */
export function obtain(create, callback) {
  let isSettled = false
  /** @type {OnSocket} */
  function settle(error, socket) {
    if (isSettled) return
    isSettled = true
    callback(error, socket)
  }
  const socket = create(settle)
  if (socket) settle(null, socket)
}

/** The name that TLS asks for and checks: that of the `Host` header, unless it is an address. @param {any} request @param {string} host */
export function serverNameOf(request, host) {
  const name = `${request.getHeader('host') ?? host}`.replace(/^\[(.*)\].*$|^([^:]*):\d*$/, '$1$2')
  return isIP(name) ? '' : name
}

/** Gives sockets to as many waiting requests as the limits allow. @param {any} agent */
function serveQueues(agent) {
  for (const [name, queue] of Object.entries(/** @type {Record<string, any[]>} */ (agent.requests))) {
    for (const request of queue) {
      if (!request.destroyed && !assign(agent, request, name)) break
      remove(agent.requests, name, request)
    }
  }
}

/** Returns false if the request has to wait. @param {any} agent @param {any} request @param {string} name */
function assign(agent, request, name) {
  const idle = agent.freeSockets[name]?.[agent.scheduling === 'fifo' ? 'find' : 'findLast']((/** @type {any} */ socket) => socket.writable)
  if (idle) {
    remove(agent.freeSockets, name, idle)
    ;(agent.sockets[name] ??= []).push(idle)
    agent.reuseSocket(idle, request)
    request.onSocket(idle)
    return true
  }
  const busy = (agent.sockets[name]?.length ?? 0) + (agent._opening.get(name) ?? 0)
  const allBusy = Object.values(agent.sockets).flat().length + [...agent._opening.values()].reduce((sum, count) => sum + count, 0)
  if (busy >= agent.maxSockets || allBusy >= agent.maxTotalSockets) return false
  const count = (/** @type {number} */ step) => {
    const opening = (agent._opening.get(name) ?? 0) + step
    return opening > 0 ? agent._opening.set(name, opening) : agent._opening.delete(name)
  }
  count(1)
  try {
    agent.createSocket(request, request._agentOptions, /** @type {OnSocket} */ (error, socket) => {
      count(-1)
      request.onSocket(socket, error)
      if (error) void Promise.resolve(agent).then(serveQueues)
    })
  } catch (error) {
    count(-1)
    throw error
  }
  return true
}

/** @param {any} agent @param {any} socket @param {string} name */
function track(agent, socket, name) {
  const isIdle = () => agent.freeSockets[name]?.includes(socket)
  const closeIfIdle = () => isIdle() && socket.destroy()
  function forget() {
    remove(agent.sockets, name, socket)
    remove(agent.freeSockets, name, socket)
    for (const [event, listener] of Object.entries(listeners)) socket.off(event, listener)
    agent.totalSocketCount--
    serveQueues(agent)
  }
  function free() {
    remove(agent.sockets, name, socket)
    const isWanted = agent.requests[name] || (agent.keepAlive && (agent.freeSockets[name]?.length ?? 0) < agent.maxFreeSockets)
    if (socket.writable && isWanted && agent.keepSocketAlive(socket)) (agent.freeSockets[name] ??= []).push(socket)
    else socket.destroy()
    // Bytes that come with no request must not be taken for the next response.
    socket.once('data', closeIfIdle)
    serveQueues(agent)
  }
  const listeners = { free, close: forget, agentRemove: forget, timeout: closeIfIdle, error: closeIfIdle }
  for (const [event, listener] of Object.entries(listeners)) socket.on(event, listener)
  ;(agent.sockets[name] ??= []).push(socket)
  agent.totalSocketCount++
}

export const Agent = defineClass('Agent', EventEmitter, (agent, given) => {
  const options = { noDelay: true, ...given }
  refuseOptions('Agent', options, ['proxyEnv'])
  Object.assign(agent, {
    defaultPort: 80, protocol: 'http:', options, requests: Object.create(null), sockets: Object.create(null), freeSockets: Object.create(null),
    keepAlive: Boolean(options.keepAlive), keepAliveMsecs: options.keepAliveMsecs || 1000, scheduling: options.scheduling ?? 'lifo',
    maxSockets: options.maxSockets || Agent.defaultMaxSockets, maxTotalSockets: options.maxTotalSockets || Infinity,
    maxFreeSockets: options.maxFreeSockets || 256, totalSocketCount: 0, _opening: new Map(),
  })
}, {
  createConnection: connect,

  /** @param {any} options */
  getName({ host, port, localAddress, family, socketPath } = {}) {
    return [host || 'localhost', port ?? '', localAddress ?? '', ...[family, socketPath].filter(Boolean)].join(':')
  },

  /** @param {any} request @param {any} given */
  addRequest(request, given) {
    const options = { ...given, ...this.options, path: given.socketPath ?? this.options.socketPath, timeout: request.timeout ?? this.options.timeout }
    options.servername ??= serverNameOf(request, options.host)
    request._agentOptions = options
    const name = this.getName(options)
    if (!assign(this, request, name)) (this.requests[name] ??= []).push(request)
  },

  /** @param {any} _request @param {any} options @param {OnSocket} callback */
  createSocket(_request, options, callback) {
    obtain(settle => this.createConnection(options, settle), (error, socket) => {
      if (!error) track(this, socket, this.getName(options))
      callback(error, socket)
    })
  },

  /** The server's `Keep-Alive` header shortens the wait, so that the socket is not used just as the server closes it. @param {any} socket */
  keepSocketAlive(socket) {
    const limit = Math.min(this.options.timeout || Infinity, (socket._keptSeconds ?? Infinity) * 1000 - 1000)
    if (limit <= 0) return false
    socket.setKeepAlive?.(true, this.keepAliveMsecs)
    socket.setTimeout?.(Number.isFinite(limit) ? limit : 0)
    socket.unref?.()
    return true
  },

  /** @param {any} socket @param {any} request */
  reuseSocket(socket, request) {
    request.reusedSocket = true
    socket.setTimeout?.(this.options.timeout ?? 0)
    socket.ref?.()
  },

  destroy() {
    for (const socket of [...Object.values(this.sockets), ...Object.values(this.freeSockets)].flat()) socket.destroy()
  },
})
Agent.defaultMaxSockets = Infinity

// A client's use of a socket, from sending one request to the end of its response.
import { current } from '../../../host/port.js'
import { reset } from '../net/errors.js'
import { later } from '../stream/base.js'
import { MessageReader, keepsAlive } from './incoming.js'
import { drain, emitClose, flush } from './outgoing.js'

/** @param {any} request @param {any} socket */
export function exchange(request, socket) {
  let [hasFailed, isReusable] = [false, false]

  /** @param {unknown} error */
  function fail(error) {
    if (hasFailed || request.res?.complete) return
    hasFailed = true
    request.emit('error', error)
  }

  function leave() {
    request._inExchange = false
    for (const [name, listener] of Object.entries(listeners)) socket.off(name, listener)
  }

  /** @param {any} response @param {import('qdsh:native').HttpHead} head */
  function onHead(response, head) {
    const { statusCode } = response
    const switches = request.method === 'CONNECT' ? 'connect' : statusCode === 101 && response.headers.upgrade && 'upgrade'
    if (switches) return handOver(switches, response)
    if (isInformation(response)) {
      if (statusCode === 100) request.emit('continue')
      return void request.emit('information', response)
    }
    request.res = Object.assign(response, { req: request })
    isReusable = request.shouldKeepAlive && keepsAlive(response) && !head.untilClose && Boolean(request.agent)
    const [, seconds] = /^timeout=(\d+)/.exec(response.headers['keep-alive']) ?? []
    socket._keptSeconds = seconds && Number(seconds)
    response.once('close', () => later(() => request._inExchange || emitClose(request)))
    if (!request.emit('response', response)) response.resume()
  }

  /** @param {string} event @param {any} response */
  function handOver(event, response) {
    request.res = Object.assign(response, { req: request, upgrade: true, complete: true })
    response.push(null)
    if (request.listenerCount(event) === 0) return void socket.destroy()
    leave()
    socket.emit('agentRemove')
    socket.setTimeout?.(0)
    request.emit(event, response, socket, reader.handOver())
    emitClose(request)
  }

  /** Gives the socket back, once the response is read and the request sent. */
  function release() {
    if (!request._inExchange) return
    const hasExcess = reader.detach().length > 0
    leave()
    if (isReusable && !hasExcess) socket.emit('free')
    else socket.on('error', () => {}).destroy()
    if (request.res.closed) emitClose(request)
  }

  const listeners = {
    // A pooled socket was opened for another request, perhaps another agent's.
    data: () => Object.assign(current, request._context),
    drain: () => drain(request),
    timeout() {
      request.emit('timeout')
      request.res?.emit('timeout')
    },
    error: fail,
    close() {
      leave()
      const { res } = request
      if (res && !res.complete) res.destroy(reset('aborted'))
      try {
        if (!res) fail(reset('socket hang up'))
      } finally {
        if (!res?.complete || res.closed || res.upgrade) emitClose(request)
      }
    },
  }

  for (const [name, listener] of Object.entries(listeners)) socket.on(name, listener)
  const { method, maxHeaderSize, joinDuplicateHeaders } = request
  const reader = new MessageReader(socket, { readsResponses: true, bodiless: method === 'HEAD' || method === 'CONNECT', maxHeaderSize, joinDuplicateHeaders }, {
    head: onHead,
    complete(response) {
      if (isInformation(response)) return
      reader.isHeld = true
      if (request.writableFinished) release()
      else request.once('finish', release)
    },
    malformed: error => socket.destroy(error),
    end: () => socket.destroy(),
  })
  Object.assign(request, { socket, _inExchange: true })
  if (request.timeout !== undefined) socket.setTimeout?.(request.timeout)
  request.emit('socket', socket)
  flush(request)
}

/** @param {any} response */
const isInformation = ({ statusCode }) => statusCode < 200 && statusCode !== 101

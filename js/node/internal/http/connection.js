// One connection of an HTTP server. Its requests are answered one at a time.
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { reset } from '../net/errors.js'
import { fault, later } from '../stream/base.js'
import { STATUS_CODES, lists } from './headers.js'
import { MessageReader, keepsAlive } from './incoming.js'
import { drain, emitClose } from './outgoing.js'
import { ServerResponse } from './response.js'

/** Clients are told the timeout, and are given this much more, so that they are the ones to close. */
const KEEP_ALIVE_GRACE = 1000
/** @type {Record<string, number>} */
const STATUS_OF_ERROR = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 }

export class Connection {
  #server
  #reader
  /** @type {any} */
  #response
  /** Limits the wait for a request, or for the rest of one. @type {any} */
  #timer

  /** @param {any} server @param {any} socket */
  constructor(server, socket) {
    this.#server = server
    this.socket = socket
    const { maxHeaderSize, joinDuplicateHeaders } = server
    this.#reader = new MessageReader(socket, { readsResponses: false, maxHeaderSize, joinDuplicateHeaders, Message: server._classes.IncomingMessage }, {
      head: request => this.#start(request),
      complete: () => this.#next(),
      malformed: this.#listeners.error,
      end: () => socket.end(),
    })
    for (const [name, listener] of Object.entries(this.#listeners)) socket.on(name, listener)
    server._served.add(this)
    if (server.timeout) socket.setTimeout?.(server.timeout)
    this.#limit(server.headersTimeout)
  }

  get isIdle() { return !this.#response && !this.#reader.message && !this.#reader.hasInput }

  #listeners = {
    drain: () => this.#response && drain(this.#response),
    timeout: () => {
      const heard = [this.#reader.message, this.#response, this.#server].map(emitter => emitter?.emit('timeout', this.socket))
      if (!heard.includes(true)) this.socket.destroy()
    },
    /** @param {any} error */
    error: error => {
      if (this.#server.emit('clientError', error, this.socket)) return
      const status = STATUS_OF_ERROR[error.code] ?? 400
      if (this.socket.writable && !this.#response?._headerSent) this.socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`)
      this.socket.destroy()
    },
    close: () => {
      this.#forget()
      const response = this.#response
      ;(response?.req ?? this.#reader.message)?.destroy(reset('aborted'))
      if (response) emitClose(response)
    },
  }

  #forget() {
    clearTimeout(this.#timer)
    this.#server._served.delete(this)
  }

  /** @param {number} ms @param {() => void} expire */
  #limit(ms, expire = () => this.#listeners.error(fault('ERR_HTTP_REQUEST_TIMEOUT', 'Request timeout'))) {
    clearTimeout(this.#timer)
    this.#timer = ms > 0 ? setTimeout(expire, ms).unref() : undefined
  }

  /** @param {any} request */
  #start(request) {
    const server = this.#server
    const { method, headers } = request
    if (method === 'CONNECT') return this.#handOver('connect', request)
    if (headers.upgrade && lists(headers.connection, 'upgrade') && server.listenerCount('upgrade') > 0) return this.#handOver('upgrade', request)

    this.#limit(server.requestTimeout)
    this.#reader.isHeld = true
    const response = (this.#response = new (server._classes.ServerResponse ?? ServerResponse)(request))
    Object.assign(response, { shouldKeepAlive: keepsAlive(request), _keepAliveTimeout: server.keepAliveTimeout })
    response.assignSocket(this.socket)
    response.on('finish', () => this.#finish(response))

    const isCurrent = request.httpVersionMinor === 1
    if (isCurrent && server.requireHostHeader && headers.host === undefined) return void response.writeHead(400, { Connection: 'close' }).end()
    if (isCurrent && headers.expect !== undefined) {
      if (!lists(headers.expect, '100-continue')) return void (server.emit('checkExpectation', request, response) || response.writeHead(417).end())
      if (server.emit('checkContinue', request, response)) return
      response.writeContinue()
    }
    server.emit('request', request, response)
  }

  /** @param {string} event @param {any} request */
  #handOver(event, request) {
    if (this.#server.listenerCount(event) === 0) return void this.socket.destroy()
    this.#forget()
    for (const [name, listener] of Object.entries(this.#listeners)) this.socket.off(name, listener)
    Object.assign(request, { upgrade: true, complete: true }).push(null)
    this.#server.emit(event, request, this.socket, this.#reader.handOver())
  }

  /** @param {any} response */
  #finish(response) {
    const request = response.req
    this.#response = undefined
    response.detachSocket()
    // A body that nobody reads would hold up the next request.
    if (!request.readableDidRead && request.readableFlowing === null) request.resume()
    later(() => emitClose(response))
    if (response.shouldKeepAlive && !this.#server._isClosing) return this.#next()
    if (this.socket.destroySoon) this.socket.destroySoon()
    else this.socket.end()
  }

  /** Goes on when the request has been read and the response sent, whichever is last. */
  #next() {
    if (this.#reader.message) return
    if (this.#response || !this.socket.writable) return this.#limit(0)
    const { keepAliveTimeout, headersTimeout, timeout } = this.#server
    if ((this.socket.timeout ?? 0) !== timeout) this.socket.setTimeout?.(timeout)
    this.#limit(keepAliveTimeout && keepAliveTimeout + KEEP_ALIVE_GRACE, () => (this.isIdle ? this.socket.destroy() : this.#limit(headersTimeout)))
    this.#reader.release()
  }
}

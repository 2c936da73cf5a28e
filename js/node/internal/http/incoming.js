// `IncomingMessage`, and reading such messages from a socket.
import native from 'qdsh:native'
import { Buffer, defineClass, later } from '../stream/base.js'
import { Readable } from '../stream/readable.js'
import { MAX_HEADER_SIZE, distinct, lists, merge } from './headers.js'

/** @import { HttpHead } from 'qdsh:native' */
/** @import { Callback } from '../stream/base.js' */

/** How much of the next requests is read while one is being answered. */
const READ_AHEAD = 64 * 1024

export const IncomingMessage = defineClass('IncomingMessage', Readable, (message, socket) => {
  Readable.call(message)
  Object.assign(message, {
    socket, complete: false, aborted: false, upgrade: false, headers: {}, rawHeaders: [], trailers: {}, rawTrailers: [],
    url: '', method: null, statusCode: null, statusMessage: null, httpVersion: null, httpVersionMajor: null, httpVersionMinor: null,
  })
}, {
  get connection() { return this.socket },
  set connection(socket) { this.socket = socket },
  get headersDistinct() { return distinct(this.rawHeaders) },
  get trailersDistinct() { return distinct(this.rawTrailers) },

  /** @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.on('timeout', callback)
    this.socket.setTimeout?.(ms)
    return this
  },

  _read() { if (!this.complete) this.socket?.resume?.() },

  /** @param {unknown} error @param {Callback} done */
  _destroy(error, done) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true
      this.emit('aborted')
      // After a complete response, the socket may already serve another request.
      if (!this.complete || !this.statusCode) this.socket?.destroy?.(error)
    }
    // As in Node, a lost connection is an error only for those who listen.
    later(() => done(this.listenerCount('error') > 0 ? error : null))
  },
})

/** @param {any} message */
export const keepsAlive = ({ httpVersionMinor, headers }) =>
  httpVersionMinor === 0 ? lists(headers.connection, 'keep-alive') : !lists(headers.connection, 'close')

/**
 * @typedef {object} Handlers
 * @property {(message: any, head: HttpHead) => void} head
 * @property {(message: any) => void} complete
 * @property {(error: Error) => void} malformed
 * @property {() => void} end The peer has closed between two messages.
 */

export class MessageReader {
  /** The message whose body is being read. @type {any} */
  message
  /** While set, no further message is started. */
  isHeld = false
  #isDetached = false
  #isRunning = false
  #endsWithSocket = false
  #socket
  #parser
  #options
  #handlers

  /**
   * @param {any} socket
   * @param {{ readsResponses: boolean, bodiless?: boolean, maxHeaderSize?: number, joinDuplicateHeaders?: boolean, Message?: any }} options
   * @param {Handlers} handlers
   */
  constructor(socket, options, handlers) {
    this.#socket = socket
    this.#parser = native.httpParser(options.readsResponses, options.maxHeaderSize || MAX_HEADER_SIZE)
    this.#options = options
    this.#handlers = handlers
    socket.on('data', this.#onData).on('end', this.#onEnd).resume()
  }

  get hasInput() { return this.#parser.buffered() > 0 }

  release() {
    this.isHeld = false
    this.#socket.resume()
    this.#run()
  }

  /** Stops reading, and returns the bytes that came after the last head or message. */
  detach() {
    this.#isDetached = true
    this.#socket.off('data', this.#onData).off('end', this.#onEnd)
    return Buffer.from(this.#parser.takeRest())
  }

  /** Leaves the socket to another protocol, as if it had never been read. */
  handOver() {
    Object.assign(this.#socket._readableState, { flowing: null, resumed: false })
    return this.detach()
  }

  /** @param {Uint8Array} bytes */
  #onData = bytes => {
    this.#parser.push(bytes)
    this.#run()
  }

  #onEnd = () => {
    if (this.message && this.#endsWithSocket) this.#complete([])
    else if (this.message) this.#socket.destroy()
    else this.#handlers.end()
  }

  #run() {
    if (this.#isRunning) return
    this.#isRunning = true
    try {
      while (!this.#isDetached && !this.#socket.destroyed && (this.message || !this.isHeld) && this.#step());
    } catch (error) {
      // A listener threw, and its peer would otherwise wait for ever.
      this.#socket.destroy()
      throw error
    } finally {
      this.#isRunning = false
    }
    if (this.isHeld && !this.message && this.#parser.buffered() > READ_AHEAD) this.#socket.pause()
  }

  /** Returns false when more input is needed. */
  #step() {
    let event
    try {
      event = this.#parser.next(Boolean(this.#options.bodiless))
    } catch (/** @type {any} */ error) {
      this.detach()
      this.#handlers.malformed(error)
    }
    if (!event) return false
    if ('headers' in event) this.#start(event)
    else if ('trailers' in event) this.#complete(event.trailers)
    else if (!this.message.push(event)) this.#socket.pause()
    return true
  }

  /** @param {HttpHead} head */
  #start(head) {
    const { Message = IncomingMessage, joinDuplicateHeaders } = this.#options
    const { method = null, url = '', status = null, reason = null, minor, headers } = head
    this.#endsWithSocket = Boolean(head.untilClose)
    this.message = Object.assign(new Message(this.#socket), {
      method, url, statusCode: status, statusMessage: reason, rawHeaders: headers, headers: merge(headers, joinDuplicateHeaders),
      httpVersion: `1.${minor}`, httpVersionMajor: 1, httpVersionMinor: minor,
    })
    this.#handlers.head(this.message, head)
  }

  /** @param {string[]} trailers */
  #complete(trailers) {
    const { message } = this
    this.message = undefined
    Object.assign(message, { complete: true, rawTrailers: trailers, trailers: merge(trailers) })
    message.push(null)
    this.#socket.resume()
    this.#handlers.complete(message)
  }
}

// `OutgoingMessage`: what a client's request and a server's response share.
import { wrongType } from '../errors.js'
import { Buffer, Stream, defaultHighWaterMarks, defineClass, fault, later, toBuffer } from '../stream/base.js'
import { lists, pairsOf, toLines, validateHeaderName, validateHeaderValue } from './headers.js'

/** @import { Callback } from '../stream/base.js' */

const CRLF = Buffer.from('\r\n')
const EMPTY = Buffer.alloc(0)

/** @param {any} message @param {string} action */
export function checkHeadUnsent(message, action) {
  if (message._header) throw fault('ERR_HTTP_HEADERS_SENT', `Cannot ${action} headers after they are sent to the client`)
}

/**
 * Fixes the head, and with it how the body ends.
 * @param {any} message @param {string} firstLine
 * @param {{ mayChunk: boolean, expectsBody: boolean, extra?: [string, string][], keepAlive?: string }} rules
 */
export function storeHead(message, firstLine, { mayChunk, expectsBody, extra = [], keepAlive }) {
  const pairs = [...message._headers.values(), ...extra]
  const [connection, coding] = [message.getHeader('connection'), message.getHeader('transfer-encoding')]
  const needsFraming = expectsBody && coding === undefined && !message.hasHeader('content-length')
  const isCounted = message._contentLength !== null && !message.hasHeader('trailer')
  message.chunkedEncoding = message._hasBody && (needsFraming ? !isCounted && mayChunk : lists(coding, 'chunked'))
  if (connection !== undefined) message.shouldKeepAlive = !lists(connection, 'close')
  if (needsFraming && !isCounted && !mayChunk) message.shouldKeepAlive = false
  if (connection === undefined) pairs.push(['Connection', message.shouldKeepAlive ? 'keep-alive' : 'close'])
  if (connection === undefined && message.shouldKeepAlive && keepAlive && !message.hasHeader('keep-alive')) pairs.push(['Keep-Alive', keepAlive])
  if (needsFraming && isCounted) pairs.push(['Content-Length', message._contentLength])
  else if (needsFraming && mayChunk) pairs.push(['Transfer-Encoding', 'chunked'])
  message._header = `${firstLine}\r\n${toLines(pairs)}\r\n`
}

/** Writes what is queued, if there is a socket. @param {any} message */
export function flush(message) {
  const { socket, _queue: queue } = message
  if (!socket?.writable || message._corked > 0 || queue.length === 0) return
  /** @type {{ parts: Uint8Array[], callback?: Callback }[]} */
  const writes = queue.splice(0)
  const head = message._headerSent ? [] : [Buffer.from(message._header, 'latin1')]
  Object.assign(message, { _headerSent: true, _queuedBytes: 0 })
  const bytes = Buffer.concat([...head, ...writes.flatMap(write => write.parts)])
  const hasRoom = socket.write(bytes, (/** @type {unknown} */ error) => writes.forEach(write => write.callback?.(error)))
  if (hasRoom && message.writableNeedDrain) later(() => drain(message))
}

/** @param {any} message */
export function drain(message) {
  if (!message.writableNeedDrain || message.finished) return
  message.writableNeedDrain = false
  message.emit('drain')
}

/** @param {any} message */
export function emitClose(message) {
  if (message.closed) return
  message.closed = message.destroyed = true
  for (const { callback } of message._queue.splice(0)) callback?.(message.errored ?? fault('ERR_STREAM_DESTROYED', 'The connection is closed'))
  message.emit('close')
}

/** @param {any} message @param {Uint8Array[]} parts @param {Callback} [callback] */
function send(message, parts, callback) {
  message._queue.push({ parts, callback })
  for (const part of parts) message._queuedBytes += part.length
  flush(message)
}

/** @param {any} message @param {Uint8Array} bytes */
function frame(message, bytes) {
  if (!message._hasBody || bytes.length === 0) return []
  return message.chunkedEncoding ? [Buffer.from(`${bytes.length.toString(16)}\r\n`), bytes, CRLF] : [bytes]
}

/** @param {any} message @param {Callback} [callback] */
function refuseWrite(message, callback) {
  const error = message.finished ? fault('ERR_STREAM_WRITE_AFTER_END', 'write after end') : fault('ERR_STREAM_DESTROYED', 'Cannot call write after a stream was destroyed')
  const isReported = !message.destroyed
  later(() => {
    callback?.(error)
    if (isReported) message.emit('error', error)
  })
  return false
}

// Middleware wraps `write`, `end` and `writeHead`, so `end` must not call `write`, and the head must go through `_implicitHeader`.
export const OutgoingMessage = defineClass('OutgoingMessage', Stream, message => {
  Object.assign(message, {
    socket: null, writable: true, finished: false, destroyed: false, closed: false, errored: null, writableFinished: false,
    writableNeedDrain: false, chunkedEncoding: false, shouldKeepAlive: true,
    _headers: new Map(), _header: null, _headerSent: false, _hasBody: true, _hasWritten: false, _contentLength: null, _trailer: '',
    _queue: [], _queuedBytes: 0, _corked: 0,
  })
}, {
  get connection() { return this.socket },
  set connection(socket) { this.socket = socket },
  get headersSent() { return Boolean(this._header) },
  get writableEnded() { return this.finished },
  get writableCorked() { return this._corked },
  get writableObjectMode() { return false },
  get writableLength() { return this._queuedBytes + (this.socket?.writableLength ?? 0) },
  get writableHighWaterMark() { return this.socket?.writableHighWaterMark ?? defaultHighWaterMarks.bytes },

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    checkHeadUnsent(this, 'set')
    validateHeaderName(name)
    validateHeaderValue(name, value)
    this._headers.set(name.toLowerCase(), [name, value])
    return this
  },

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    validateHeaderValue(name, value)
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value)
  },

  /** Replaces the headers of these names. A list may give a name more than once; in an object, the last spelling wins. @param {any} headers */
  setHeaders(headers) {
    const seen = new Set()
    for (const [name, value] of pairsOf(headers)) {
      validateHeaderName(name)
      this[seen.has(name.toLowerCase()) ? 'appendHeader' : 'setHeader'](name, value)
      if (headers[Symbol.iterator]) seen.add(name.toLowerCase())
    }
    return this
  },

  /** @param {string} name */
  getHeader(name) { return this._headers.get(name.toLowerCase())?.[1] },
  /** @param {string} name */
  hasHeader(name) { return this._headers.has(name.toLowerCase()) },
  getHeaderNames() { return [...this._headers.keys()] },
  getRawHeaderNames() { return [...this._headers.values()].map(([name]) => name) },
  getHeaders() { return Object.setPrototypeOf(Object.fromEntries([...this._headers].map(([name, [, value]]) => [name, value])), null) },

  /** @param {string} name */
  removeHeader(name) {
    checkHeadUnsent(this, 'remove')
    if (name.toLowerCase() === 'date') this.sendDate = false
    this._headers.delete(name.toLowerCase())
  },

  /** @param {unknown} trailers */
  addTrailers(trailers) { this._trailer = toLines(pairsOf(trailers)) },

  flushHeaders() {
    if (!this._header) this._implicitHeader()
    send(this, [])
  },

  /** @param {unknown} chunk @param {any} [encoding] @param {Callback} [callback] */
  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding]
    if (chunk === null) throw wrongType('chunk', 'a string or a Buffer', chunk)
    const bytes = toBuffer(chunk, encoding)
    if (this.finished || this.destroyed) return refuseWrite(this, callback)
    this._hasWritten ||= bytes.length > 0
    if (!this._header) this._implicitHeader()
    send(this, frame(this, bytes), callback)
    this.writableNeedDrain ||= this.writableLength >= this.writableHighWaterMark
    return !this.writableNeedDrain
  },

  /** @param {any[]} args A last chunk and its encoding, a callback, or both. */
  end(...args) {
    const callback = args.find(arg => typeof arg === 'function')
    const [chunk, encoding] = args.filter(arg => typeof arg !== 'function')
    const bytes = chunk ? toBuffer(chunk, encoding) : EMPTY
    if (this.finished && chunk) refuseWrite(this, callback)
    else if (callback && this.writableFinished) later(() => callback(fault('ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished')))
    else if (callback) this.once('finish', callback)
    if (this.finished) return this
    if (!this._header) {
      this._contentLength = bytes.length
      this._implicitHeader()
    }
    Object.assign(this, { finished: true, _corked: 0 })
    const last = this.chunkedEncoding ? [Buffer.from(`0\r\n${this._trailer}\r\n`, 'latin1')] : []
    if (!this.destroyed) send(this, [...frame(this, bytes), ...last], error => {
      if (error) return
      this.writableFinished = true
      this.emit('finish')
    })
    return this
  },

  cork() { this._corked++ },

  uncork() {
    this._corked = Math.max(this._corked - 1, 0)
    flush(this)
  },

  /** @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.on('timeout', callback)
    if (this.socket) this.socket.setTimeout?.(ms)
    else this.once('socket', (/** @type {any} */ socket) => socket.setTimeout?.(ms))
    return this
  },

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this
    Object.assign(this, { destroyed: true, errored: error ?? null })
    this.socket?.destroy(error)
    return this
  },
})

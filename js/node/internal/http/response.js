// `ServerResponse`.
import { coded } from '../errors.js'
import { Buffer, defineClass } from '../stream/base.js'
import { STATUS_CODES, toLines, validateHeaderValue } from './headers.js'
import { OutgoingMessage, checkHeadUnsent, flush, storeHead } from './outgoing.js'

/** @param {any} response @param {number} status @param {Function} [callback] @param {object} [headers] */
function inform(response, status, callback, headers = {}) {
  response.socket.write(Buffer.from(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${toLines(Object.entries(headers))}\r\n`, 'latin1'), callback)
}

export const ServerResponse = defineClass('ServerResponse', OutgoingMessage, (response, request) => {
  OutgoingMessage.call(response)
  Object.assign(response, { req: request, sendDate: true, _hasBody: request?.method !== 'HEAD' })
}, {
  statusCode: 200,
  statusMessage: undefined,

  /** @param {unknown} socket */
  assignSocket(socket) {
    this.socket = socket
    this.emit('socket', socket)
    flush(this)
  },

  detachSocket() { this.socket = null },

  /** @param {Function} [callback] */
  writeContinue(callback) { inform(this, 100, callback) },
  /** @param {Function} [callback] */
  writeProcessing(callback) { inform(this, 102, callback) },
  /** @param {object} hints @param {Function} [callback] */
  writeEarlyHints(hints, callback) { inform(this, 103, callback, hints) },

  /** @param {number} code @param {any} [reason] @param {unknown} [headers] */
  writeHead(code, reason, headers) {
    checkHeadUnsent(this, 'write')
    const status = code | 0
    if (status < 100 || status > 999) throw coded('ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${code}`, RangeError)
    const message = typeof reason === 'string' ? reason : `${this.statusMessage || STATUS_CODES[status] || 'unknown'}`
    validateHeaderValue('statusMessage', message)
    this.setHeaders(typeof reason === 'string' ? headers : (headers ?? reason))
    Object.assign(this, { statusCode: status, statusMessage: message })
    if (status < 200 || status === 204 || status === 304) this._hasBody = false
    /** @type {[string, string][]} */
    const extra = this.sendDate && !this.hasHeader('date') ? [['Date', new Date().toUTCString()]] : []
    const keepAlive = this._keepAliveTimeout ? `timeout=${Math.floor(this._keepAliveTimeout / 1000)}` : undefined
    storeHead(this, `HTTP/1.1 ${status} ${message}`, { mayChunk: this.req?.httpVersionMinor !== 0, expectsBody: this._hasBody, extra, keepAlive })
    return this
  },

  _implicitHeader() { this.writeHead(this.statusCode) },
})

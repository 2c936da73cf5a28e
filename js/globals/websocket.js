// The `WebSocket` client. The handshake is a request of `node:http`, and the frames are native.
import native from 'qdsh:native'
import crypto from '../node/crypto.js'
import { Blob, bytesOf } from './blob.js'
import { Event, EventTarget } from './events.js'
import { checkDispatcher, defaults } from './fetch.js'
import { Headers, TOKEN } from './headers.js'
import { clearTimeout, setTimeout } from './timers.js'
import { URL } from './url.js'

const { createHash, randomBytes } = /** @type {any} */ (crypto)

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }
const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11'
const ABNORMAL_CLOSURE = 1006
/** How long the server has to answer the handshake, or to close. */
const REPLY_TIMEOUT = 30_000

/** @param {object} fields With their defaults. */
const eventWith = fields => class extends Event {
  /** @param {string} type @param {any} [init] */
  constructor(type, init) {
    super(type, init)
    for (const [name, value] of Object.entries(fields)) Reflect.set(this, name, init?.[name] ?? value)
  }
}
export class MessageEvent extends eventWith({ data: null, origin: '', lastEventId: '' }) {}
export class CloseEvent extends eventWith({ code: 0, reason: '', wasClean: false }) {}
export class ErrorEvent extends eventWith({ message: '', error: undefined }) {}

/** @param {unknown} address @returns {any} The URL of the handshake. */
function toHttpUrl(address) {
  const href = URL.canParse(`${address}`) ? /** @type {any} */ (new URL(`${address}`)).href : ''
  if (!/^(ws|http)s?:[^#]*$/.test(href)) throw new DOMException('A WebSocket needs a ws: or wss: URL with no fragment', 'SyntaxError')
  return new URL(href.replace(/^ws/, 'http'))
}

export class WebSocket extends EventTarget {
  readyState = STATES.CONNECTING
  binaryType = 'blob'
  bufferedAmount = 0
  protocol = ''
  extensions = ''
  #frames = native.webSocketFrames()
  #request
  /** @type {any} */
  #socket
  /** What the server's close frame said. @type {{ code: number, reason: string } | undefined} */
  #closing
  /** @type {Error | undefined} */
  #failure
  /** @type {any} */
  #timer

  /** @param {unknown} address @param {any} [init] Protocols, or Node's `{ protocols, headers, dispatcher }`. */
  constructor(address, init) {
    super()
    const options = typeof init === 'string' || Array.isArray(init) ? { protocols: init } : (init ?? {})
    const [url, protocols] = [toHttpUrl(address), [options.protocols ?? []].flat()]
    if (!protocols.every(name => TOKEN.test(name)) || new Set(protocols).size < protocols.length) throw new DOMException('Invalid Sec-WebSocket-Protocol value', 'SyntaxError')
    this.url = url.href.replace(/^http/, 'ws')
    for (const type of ['open', 'message', 'error', 'close']) {
      Reflect.set(this, `on${type}`, null)
      this.addEventListener(type, (/** @type {Event} */ event) => /** @type {any} */ (this)[`on${type}`]?.(event))
    }

    const key = randomBytes(16).toString('base64')
    const headers = {
      ...Object.fromEntries(new Headers(options.headers)),
      connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-key': key, 'sec-websocket-version': '13',
      ...(protocols.length > 0 && { 'sec-websocket-protocol': protocols.join(', ') }),
    }
    const dispatcher = options.dispatcher ?? defaults.dispatcher
    const agent = (dispatcher && checkDispatcher(dispatcher)._poolFor?.(url)) ?? false
    this.#request = native.load(`node:${url.protocol.slice(0, -1)}`).request(url, { headers, agent, timeout: REPLY_TIMEOUT })
      .on('upgrade', (/** @type {any} */ response, /** @type {any} */ socket, /** @type {Uint8Array} */ head) => {
        this.#listen(socket)
        this.#open(response.headers, key, protocols, head)
      })
      .on('response', (/** @type {any} */ response) => this.#fail(new Error(`The server answered the handshake with ${response.statusCode}`)))
      .on('timeout', () => this.#fail(new Error('The server did not answer the handshake')))
      .on('error', (/** @type {Error} */ error) => this.#fail(error))
      .on('close', () => this.#socket || this.#end())
      .end()
  }

  /** @param {any} data */
  send(data) {
    if (this.readyState === STATES.CONNECTING) throw new DOMException('Sent before connected.', 'InvalidStateError')
    if (this.readyState !== STATES.OPEN) return
    const isBinary = data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)
    const bytes = bytesOf(new Blob([isBinary ? data : `${data}`]))
    this.#frames.send(bytes, !isBinary)
    this.bufferedAmount += bytes.length
    this.#flush(() => (this.bufferedAmount -= bytes.length))
  }

  /** @param {number} [code] */
  close(code, reason = '') {
    if (code !== undefined && code !== 1000 && !(code >= 3000 && code <= 4999)) throw new DOMException('The code must be 1000, or from 3000 to 4999', 'InvalidAccessError')
    if (native.encodeUtf8(`${reason}`).length > 123) throw new DOMException('The reason must be at most 123 bytes', 'SyntaxError')
    if (this.readyState === STATES.CONNECTING) this.#fail(new Error('The connection was closed before it was established'))
    if (this.readyState !== STATES.OPEN) return
    this.#frames.close(code ?? (reason ? 1000 : undefined), `${reason}`)
    this.#flush()
    this.#awaitClose()
  }

  /** @param {any} socket */
  #listen(socket) {
    this.#socket = socket
    socket.on('data', (/** @type {Uint8Array} */ bytes) => this.#receive(bytes)).resume()
    socket.on('error', (/** @type {Error} */ error) => this.#fail(error)).on('close', () => this.#end())
  }

  /** @param {Record<string, string>} headers @param {string} key @param {string[]} protocols @param {Uint8Array} head */
  #open(headers, key, protocols, head) {
    const protocol = headers['sec-websocket-protocol']
    const isValid = headers.upgrade.toLowerCase() === 'websocket' && !headers['sec-websocket-extensions']
      && headers['sec-websocket-accept'] === createHash('sha1').update(key + ACCEPT_SUFFIX).digest('base64')
      && (protocols.length > 0 ? protocols.includes(protocol) : protocol === undefined)
    if (!isValid) return this.#fail(new Error("The server's handshake does not match the request"))
    Object.assign(this, { readyState: STATES.OPEN, protocol: protocol ?? '' })
    this.dispatchEvent(new Event('open'))
    // Code that awaits `open` gets to add its listeners before the first message.
    this.#frames.push(head)
    if (head.length > 0) setTimeout(() => this.#receive(new Uint8Array()), 0)
  }

  /** @param {Uint8Array} bytes */
  #receive(bytes) {
    if (this.#closing || this.#failure) return
    this.#frames.push(bytes)
    try {
      for (let message; (message = this.#frames.next()); ) {
        const [kind, payload, code] = message
        if (kind === 'close') this.#closing = { code, reason: native.decodeUtf8(payload) }
        else if (this.readyState === STATES.OPEN) this.#deliver(kind, payload)
      }
    } catch (/** @type {any} */ error) {
      return this.#fail(error)
    }
    this.#flush()
    if (!this.#closing) return
    this.#awaitClose()
    this.#socket.end()
  }

  /** @param {string} kind @param {Uint8Array} payload */
  #deliver(kind, payload) {
    const data = kind === 'text' ? native.decodeUtf8(payload) : this.binaryType === 'arraybuffer' ? payload.buffer : new Blob([payload])
    this.dispatchEvent(new MessageEvent('message', { data, origin: /** @type {any} */ (new URL(this.url)).origin }))
  }

  /** @param {() => unknown} [sent] */
  #flush(sent) {
    const output = this.#frames.takeOutput()
    if (output.length > 0 && this.#socket.writable) this.#socket.write(output, sent)
  }

  #awaitClose() {
    this.readyState = STATES.CLOSING
    this.#timer ??= setTimeout(() => this.#socket.destroy(), REPLY_TIMEOUT).unref()
  }

  /** @param {Error} error */
  #fail(error) {
    if (this.readyState === STATES.CLOSED) return
    this.#failure ??= error
    this.readyState = STATES.CLOSING
    ;(this.#socket ?? this.#request).destroy()
  }

  #end() {
    // Messages that came with the handshake may still be waiting.
    if (this.#socket) this.#receive(new Uint8Array())
    clearTimeout(this.#timer)
    this.readyState = STATES.CLOSED
    const [error, closing] = [this.#failure, this.#closing]
    if (error && !closing) this.dispatchEvent(new ErrorEvent('error', { error, message: error.message }))
    this.dispatchEvent(new CloseEvent('close', closing ? { ...closing, wasClean: true } : { code: ABNORMAL_CLOSURE }))
  }
}
Object.assign(WebSocket, STATES)
Object.assign(WebSocket.prototype, STATES)

// The requests and responses of `fetch`.
import { unsupported } from '../node/internal/errors.js'
import { Blob, FormData, bytesOf, toMultipart } from './blob.js'
import { AbortSignal } from './events.js'
import { Headers, TOKEN } from './headers.js'
import { ReadableStream, isDisturbed } from './streams/readable.js'
import { URL, URLSearchParams } from './url.js'

export const REDIRECTS = [301, 302, 303, 307, 308]
export const WITHOUT_BODY = [204, 205, 304]

/** The `dispatcher` option of each request. @type {WeakMap<Request, any>} */
export const dispatchers = new WeakMap()

/** A body, and the media type that goes with it. @param {any} body @returns {[ReadableStream | null, string?]} */
function extract(body) {
  if (body === undefined || body === null) return [null]
  if (body instanceof ReadableStream) return [body]
  if (body[Symbol.asyncIterator]) return [ReadableStream.from(body)]
  if (body instanceof FormData) return extract(toMultipart(body))
  if (body instanceof Blob) return [body.stream(), body.type]
  const stream = new Blob([body]).stream()
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return [stream]
  return [stream, `${body instanceof URLSearchParams ? 'application/x-www-form-urlencoded' : 'text/plain'};charset=UTF-8`]
}

class Body {
  #stream

  /** @param {unknown} body @param {unknown} headers */
  constructor(body, headers) {
    const [stream, type] = extract(body)
    this.#stream = stream
    this.headers = new Headers(headers)
    if (type && !this.headers.has('content-type')) this.headers.set('content-type', type)
  }

  get body() { return this.#stream }
  get bodyUsed() { return this.#stream !== null && isDisturbed(this.#stream) }

  /** The stream, if nobody has taken it. @param {Body} message */
  static unread(message) {
    if (message.bodyUsed || message.#stream?.locked) throw new TypeError('Body is unusable: Body has already been read')
    return message.#stream
  }

  /** A second stream of the same bytes. @param {Body} message */
  static copy(message) {
    const [kept = null, given = null] = Body.unread(message)?.tee() ?? []
    message.#stream = kept
    return given
  }

  async blob() {
    const chunks = []
    for await (const chunk of Body.unread(this) ?? []) chunks.push(chunk)
    return new Blob(chunks, { type: this.headers.get('content-type') ?? '' })
  }

  async bytes() { return bytesOf(await this.blob()) }
  async arrayBuffer() { return (await this.bytes()).buffer }
  async text() { return (await this.blob()).text() }
  async json() { return JSON.parse(await this.text()) }
  async formData() { throw unsupported('Reading a body as formData') }
}

export class Request extends Body {
  /** @param {unknown} input @param {any} [given] */
  constructor(input, given) {
    const [base, init] = [input instanceof Request ? input : undefined, given ?? {}]
    super(init.body ?? (base && Body.unread(base)), init.headers ?? base?.headers)
    if (init.integrity) throw unsupported('The integrity option of fetch')
    dispatchers.set(this, init.dispatcher ?? (base && dispatchers.get(base)))
    const address = base?.url ?? `${input}`
    if (!URL.canParse(address)) throw new TypeError(`Failed to parse URL from ${address}`)
    const url = /** @type {any} */ (new URL(address))
    if (url.username || url.password) throw new TypeError('A URL must have no credentials; send an authorization header')
    const method = `${init.method ?? base?.method ?? 'GET'}`
    if (!TOKEN.test(method) || /^(connect|trac[ek])$/i.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method`)
    /** @type {string} */
    this.url = url.href
    /** @type {string} */
    this.method = /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method
    /** @type {string} */
    this.redirect = init.redirect ?? base?.redirect ?? 'follow'
    /** @type {AbortSignal} */
    this.signal = init.signal ?? base?.signal ?? new AbortSignal()
    if (!['follow', 'manual', 'error'].includes(this.redirect)) throw new TypeError('The redirect option must be follow, manual or error')
    if (this.body && ['GET', 'HEAD'].includes(this.method)) throw new TypeError('Request with GET/HEAD method cannot have body.')
  }

  get [Symbol.toStringTag]() { return 'Request' }

  clone() { return new Request(this, { method: this.method, body: Body.copy(this) }) }
}

export class Response extends Body {
  type = 'default'
  url = ''
  redirected = false

  /** @param {unknown} [body] @param {{ status?: number, statusText?: string, headers?: unknown } | null} [init] */
  constructor(body, init) {
    const { status = 200, statusText = '', headers } = init ?? {}
    super(body, headers)
    if (!(status >= 200 && status <= 599)) throw new RangeError('The status must be from 200 to 599')
    if (this.body && WITHOUT_BODY.includes(status)) throw new TypeError(`A response with the status ${status} has no body`)
    this.status = status
    this.statusText = statusText
  }

  /** @param {unknown} data @param {object} [init] */
  static json(data, init) { return new Response(new Blob([JSON.stringify(data)], { type: 'application/json' }), init) }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    if (!REDIRECTS.includes(status)) throw new RangeError(`${status} is not the status of a redirect`)
    return new Response(null, { status, headers: { location: new URL(`${url}`) } })
  }

  static error() { return Object.assign(new Response(), { type: 'error', status: 0 }) }

  get ok() { return this.status >= 200 && this.status < 300 }
  get [Symbol.toStringTag]() { return 'Response' }

  clone() {
    const { headers, ...facts } = this
    return Object.assign(new Response(Body.copy(this), { headers }), facts)
  }
}

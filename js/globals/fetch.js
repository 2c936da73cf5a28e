import native from 'qdsh:native'
import { Task } from '../host/task.js'
import { stubs } from '../host/unsupported.js'
import { unsupported } from '../node/internal/errors.js'
import { Blob, bytesOf } from './blob.js'
import { Headers } from './headers.js'
import { REDIRECTS, Request, Response, WITHOUT_BODY, dispatchers } from './messages.js'
import { ReadableStream } from './streams/readable.js'
import { URL } from './url.js'

const MAX_REDIRECTS = 20
const CREDENTIALS = ['authorization', 'proxy-authorization', 'cookie', 'host']
const BODY_HEADERS = ['content-type', 'content-encoding', 'content-language', 'content-location']

/** The method by which one of qdsh's `undici` dispatchers sends a request in place of `send`. */
export const SEND = Symbol('send')
/** What `undici.setGlobalDispatcher` has set. @type {{ dispatcher?: any }} */
export const defaults = {}

/** @typedef {{ url: any, method: string, headers: Headers, body?: Uint8Array }} Hop */
/**
 * A request under way. `close` ends it, and makes the pending promise fail.
 * @typedef {{ head: Promise<{ status: number, statusText: string, headers: [string, string][] }>, read: () => Promise<Uint8Array | null>, close: () => void }} Sent
 */

/** Node says only "fetch failed", which is all that most plugins would print. @param {Error} cause */
const failed = cause => new TypeError(`fetch failed: ${cause.message}`, { cause })

/** Sends a request with qdsh's own client. @param {Hop} hop @returns {Sent} */
export function send({ url, method, headers, body }) {
  const task = new Task(native.fetch({ url: url.href, method, headers: [...headers] }, body))
  return { head: task.ask(), read: () => task.read(), close: () => task.close() }
}

/** A dispatcher may pin an address or name a proxy, so one that qdsh cannot use is refused. @param {any} dispatcher */
export function checkDispatcher(dispatcher) {
  if (!dispatcher?.[SEND] || !stubs.has(dispatcher.dispatch)) throw unsupported('A dispatcher with its own dispatch method')
  return dispatcher
}

/** @param {any} dispatcher @returns {(hop: Hop) => Sent} */
const senderOf = dispatcher => (dispatcher ? checkDispatcher(dispatcher)[SEND].bind(dispatcher) : send)

/** Sends one request. The signal can abort it until `close` is called. @param {(hop: Hop) => Sent} sender @param {Hop} hop @param {Request['signal']} signal */
async function exchange(sender, hop, signal) {
  signal.throwIfAborted()
  if (!/^https?:$/.test(hop.url.protocol)) throw failed(new Error(`qdsh fetches only http, https and data URLs, not ${hop.url.protocol}`))
  const sent = sender(hop)
  function close() {
    signal.removeEventListener('abort', close)
    sent.close()
  }
  /** @param {Error} error @returns {never} */
  function fail(error) {
    close()
    signal.throwIfAborted()
    throw failed(error)
  }
  signal.addEventListener('abort', close)
  const head = await sent.head.catch(fail)
  return { ...head, headers: new Headers(head.headers), close, read: () => sent.read().catch(fail) }
}

/** @param {{ read: () => Promise<Uint8Array | null>, close: () => void }} reply */
const bodyOf = ({ read, close }) =>
  new ReadableStream({
    /** @param {ReadableStreamDefaultController} controller */
    async pull(controller) {
      const chunk = await read()
      if (chunk) return controller.enqueue(chunk)
      close()
      controller.close()
    },
    cancel: close,
  })

/** qdsh asks for no compression, but a plugin may have. @param {ReadableStream} body @param {string | null} encoding */
function decompressed(body, encoding) {
  if (!encoding || !/^(x-gzip|gzip|deflate|br)$/i.test(encoding)) return body
  return ReadableStream.from((async function* () {
    const { unzipSync, brotliDecompressSync } = native.load('node:zlib')
    yield (/br/i.test(encoding) ? brotliDecompressSync : unzipSync)(await new Response(body).bytes())
  })())
}

/** @param {Hop} hop @param {number} status @param {string} location @returns {Hop} */
function follow({ url, method, headers, body }, status, location) {
  // A header holds bytes, and servers write these in UTF-8.
  const address = native.decodeUtf8(Uint8Array.from(location, character => character.charCodeAt(0)))
  if (!URL.canParse(address, url.href)) throw failed(new Error('the server redirected to an invalid URL'))
  const target = /** @type {any} */ (new URL(address, url.href))
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST'
  for (const name of [...(target.origin === url.origin ? [] : CREDENTIALS), ...(becomesGet ? BODY_HEADERS : [])]) headers.delete(name)
  return becomesGet ? { url: target, method: 'GET', headers } : { url: target, method, headers, body }
}

/** The whole body, which a redirect may need again. @param {Pick<Request, 'body' | 'method' | 'signal'>} request */
export async function upload({ body, method, signal }) {
  if (!body) return ['POST', 'PUT', 'PATCH'].includes(method) ? new Uint8Array() : undefined
  const [reader, chunks] = [body.getReader(), []]
  const cancel = () => void reader.cancel(signal.reason).catch(() => {})
  signal.addEventListener('abort', cancel)
  try {
    for (let next; !signal.aborted && !(next = await reader.read()).done; ) chunks.push(/** @type {never} */ (next.value))
  } finally {
    signal.removeEventListener('abort', cancel)
  }
  return bytesOf(new Blob(chunks))
}

/** The content that a `data:` URL holds. @param {string} url */
function dataResponse(url) {
  const [, type, base64, escaped] = /^data:([^,]*?)(; *base64)?,([^#]*)/i.exec(url) ?? []
  if (escaped === undefined) throw failed(new Error('the data URL has no comma'))
  const text = escaped.replace(/%([\da-f]{2})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)))
  const { Buffer } = native.load('node:buffer')
  const headers = { 'content-type': type.replace(/^(?=;)/, 'text/plain') || 'text/plain;charset=US-ASCII' }
  return Object.assign(new Response(Buffer.from(text, base64 ? 'base64' : 'latin1'), { headers, statusText: 'OK' }), { type: 'basic', url })
}

/** @param {unknown} input @param {unknown} [init] */
export async function fetch(input, init) {
  const request = new Request(input, init)
  const { method, signal, redirect } = request
  signal.throwIfAborted()
  if (request.url.startsWith('data:')) return dataResponse(request.url)
  const [sender, headers] = [senderOf(dispatchers.get(request) ?? defaults.dispatcher), new Headers(request.headers)]
  headers.delete('content-length')
  /** @type {Hop} */
  let hop = { url: new URL(request.url), method, headers, body: await upload(request) }
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const reply = await exchange(sender, hop, signal)
    const { status, statusText } = reply
    const location = REDIRECTS.includes(status) && redirect !== 'manual' && reply.headers.get('location')
    const isEmpty = location || method === 'HEAD' || WITHOUT_BODY.includes(status)
    if (isEmpty) reply.close()
    if (!location) {
      const body = isEmpty ? null : decompressed(bodyOf(reply), reply.headers.get('content-encoding'))
      const facts = { type: 'basic', status, statusText, url: hop.url.href.split('#')[0], redirected: redirects > 0 }
      return Object.assign(new Response(body, { headers: reply.headers }), facts)
    }
    if (redirect === 'error') throw failed(new Error('unexpected redirect'))
    hop = follow(hop, status, location)
  }
  throw failed(new Error('redirect count exceeded'))
}

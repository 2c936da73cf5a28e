// `undici.request`: one exchange, with no redirects and no decompression.
import { FormData } from '../../../globals/blob.js'
import { AbortSignal } from '../../../globals/events.js'
import { SEND, checkDispatcher, upload } from '../../../globals/fetch.js'
import { Headers, TOKEN } from '../../../globals/headers.js'
import { Response } from '../../../globals/messages.js'
import { URL } from '../../../globals/url.js'
import { distinct, pairsOf } from '../http/headers.js'
import { refuseOptions } from '../net/errors.js'
import { Readable } from '../stream/readable.js'
import { errors } from './errors.js'

/** @import { Sent } from '../../../globals/fetch.js' */

/** @param {any} address @param {any} options */
function urlOf(address, { path, query }) {
  const base = /** @type {any} */ (new URL(address?.href ?? address?.origin ?? `${address}`))
  if (!/^https?:$/.test(base.protocol)) throw new errors.InvalidArgumentError('The URL must start with http: or https:')
  // Joined as text, so that no path can name another host.
  const url = /** @type {any} */ (path ? new URL(`${base.origin}/${path.replace(/^\//, '')}`) : base)
  for (const [name, values] of Object.entries(query ?? {})) for (const value of [values].flat()) url.searchParams.append(name, value)
  return url
}

/** @param {unknown} given */
function headersOf(given) {
  const headers = new Headers()
  for (const [name, values] of pairsOf(given)) if (values !== undefined) for (const value of [values].flat()) headers.append(name, value ?? '')
  headers.delete('content-length')
  return headers
}

/** A Node stream that also has the methods of a `Response`. @param {Sent['read']} read @param {() => void} close @param {unknown} type */
function bodyOf(read, close, type) {
  const body = new Readable({
    read: () => void read().then(chunk => (chunk || close(), body.push(chunk)), error => body.destroy(error)),
    /** @param {unknown} error @param {Function} done */
    destroy: (error, done) => done(error, close()),
  })
  let isUsed = false
  function response() {
    if (isUsed) throw new TypeError('unusable')
    isUsed = true
    return new Response(body, { headers: type ? { 'content-type': type } : {} })
  }
  for (const name of /** @type {const} */ (['text', 'json', 'bytes', 'arrayBuffer', 'blob'])) body[name] = async () => response()[name]()
  body.dump = async () => void body.destroy()
  return Object.defineProperty(body, 'bodyUsed', { get: () => isUsed || body.readableDidRead })
}

/** @param {unknown} address @param {any} options It must name the dispatcher. */
export async function request(address, options) {
  refuseOptions('undici.request', options, ['maxRedirections', 'throwOnError', 'onInfo', 'upgrade', 'responseHeaders', 'expectContinue', 'servername'])
  const { method = options.body ? 'PUT' : 'GET', opaque = null } = options
  const signal = options.signal ?? new AbortSignal()
  if (!TOKEN.test(method) || method === 'CONNECT') throw new errors.InvalidArgumentError('invalid request method')
  const [url, headers, content] = [urlOf(address, options), headersOf(options.headers), new Response(options.body)]
  const type = options.body instanceof FormData || options.body?.type ? content.headers.get('content-type') : null
  if (type && !headers.has('content-type')) headers.set('content-type', type)
  const bytes = await upload({ body: content.body, method, signal })
  signal.throwIfAborted()

  /** @type {Sent} */
  const sent = checkDispatcher(options.dispatcher)[SEND]({ url, method, headers, body: bytes }, options)
  function close() {
    signal.removeEventListener('abort', close)
    sent.close()
  }
  /** @param {Error} error @returns {never} */
  function fail(error) {
    close()
    throw signal.aborted ? signal.reason : error
  }
  signal.addEventListener('abort', close)
  const head = await sent.head.catch(fail)
  const received = Object.fromEntries(Object.entries(distinct(head.headers.flat())).map(([name, values]) => [name, values.length > 1 ? values : values[0]]))
  const body = bodyOf(() => sent.read().catch(fail), close, received['content-type'])
  return { statusCode: head.status, statusText: head.statusText, headers: received, body, trailers: {}, opaque, context: undefined }
}

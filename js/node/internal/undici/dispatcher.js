// What every dispatcher does: timeouts, the limit on a response, and closing.
import { SEND, send } from '../../../globals/fetch.js'
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { complete } from '../../../host/unsupported.js'
import EventEmitter from '../../events.js'
import { refuseOptions } from '../net/errors.js'
import { Readable } from '../stream/readable.js'
import { errors } from './errors.js'
import { request } from './request.js'

/** @import { Hop, Sent } from '../../../globals/fetch.js' */

const DEFAULT_TIMEOUT = 300_000

/**
 * Reads a little ahead, so that a short response is over even if nobody reads it. `close` would otherwise wait for ever.
 * @param {Sent['read']} read @returns {Sent['read']}
 */
function readAhead(read) {
  const buffer = new Readable({ read: () => void read().then(chunk => buffer.push(chunk), error => buffer.destroy(error)) })
  // The reader gets the error from the iterator.
  buffer.on('error', () => {}).read(0)
  const chunks = buffer[Symbol.asyncIterator]()
  return async () => {
    const { done, value } = await chunks.next()
    return done ? null : new Uint8Array(value)
  }
}

/** By itself, it sends with qdsh's own client. */
export class Dispatcher extends /** @type {any} */ (EventEmitter) {
  closed = false
  destroyed = false
  /** How to end each request under way. @type {Set<(error: Error) => void>} */
  #running = new Set()
  /** @type {(() => void)[]} */
  #awaitingIdle = []
  #options

  /** @param {any} [options] */
  constructor(options) {
    super()
    this.#options = options ?? {}
    refuseOptions('an undici dispatcher', this.#options, ['factory', 'clientFactory', 'interceptors', 'maxRedirections'])
  }

  /** @param {Hop} hop @returns {Sent} */
  _send(hop) { return send(hop) }
  /** Closes the connections. */
  _release() {}

  /** @param {Hop} hop @param {{ headersTimeout?: number, bodyTimeout?: number }} own @returns {Sent} */
  [SEND](hop, own = {}) {
    if (this.closed) {
      const error = this.destroyed ? new errors.ClientDestroyedError('The client is destroyed') : new errors.ClientClosedError('The client is closed')
      return { head: Promise.reject(error), read: async () => null, close() {} }
    }
    const sent = this._send(hop)
    const { headersTimeout, bodyTimeout, maxResponseSize } = this.#options
    /** @type {Error | undefined} */
    let cause
    let size = 0
    /** @param {Error} [error] */
    const end = error => {
      cause ??= error
      sent.close()
      if (this.#running.delete(end) && this.#running.size === 0) this.#awaitingIdle.splice(0).forEach(resolve => resolve())
    }
    /** @template T @param {Promise<T>} step @param {number} ms @param {() => Error} timedOut @returns {Promise<T>} */
    function limit(step, ms, timedOut) {
      const timer = ms > 0 ? setTimeout(() => end(timedOut()), ms).unref() : undefined
      return step.catch(error => (end(error), Promise.reject(cause))).finally(() => clearTimeout(timer))
    }
    async function read() {
      if (cause) throw cause
      const chunk = await limit(sent.read(), own.bodyTimeout ?? bodyTimeout ?? DEFAULT_TIMEOUT, () => new errors.BodyTimeoutError('Body Timeout Error'))
      size += chunk?.length ?? 0
      if (maxResponseSize > -1 && size > maxResponseSize) end(new errors.ResponseExceededMaxSizeError('Response content exceeded max size'))
      if (cause) throw cause
      if (!chunk) end()
      return chunk
    }
    this.#running.add(end)
    const head = limit(sent.head, own.headersTimeout ?? headersTimeout ?? DEFAULT_TIMEOUT, () => new errors.HeadersTimeoutError('Headers Timeout Error'))
    const body = head.then(() => readAhead(read), () => undefined)
    return { head, read: async () => (await body)?.() ?? null, close: () => end() }
  }

  /** @param {any} options */
  request(options) { return request(options.origin ?? this.#options.origin, { ...options, dispatcher: this }) }

  /** Refuses new requests, and waits for those under way. @param {Function} [callback] */
  async close(callback) {
    this.closed = true
    if (this.#running.size > 0) await new Promise(resolve => this.#awaitingIdle.push(() => resolve(null)))
    this.destroyed = true
    this._release()
    callback?.(null, null)
  }

  /** @param {any[]} args An error and a callback, each optional. */
  destroy(...args) {
    this.destroyed = true
    for (const end of this.#running) end(args.find(arg => arg instanceof Error) ?? new errors.ClientDestroyedError('The client is destroyed'))
    return this.close(args.find(arg => typeof arg === 'function'))
  }
}
complete(Dispatcher.prototype, 'undici.Dispatcher', ['dispatch', 'compose', 'stream', 'pipeline', 'connect', 'upgrade'])

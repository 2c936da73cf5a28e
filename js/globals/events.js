// Events and abort signals. There is no tree of targets, so nothing captures or bubbles.
import native from 'qdsh:native'

/** @type {WeakSet<Event>} */
const stopped = new WeakSet()

export class Event {
  /** @type {EventTarget | null} */
  target = null
  /** @type {EventTarget | null} */
  currentTarget = null
  defaultPrevented = false

  /** @param {string} type @param {EventInit | null} [options] */
  constructor(type, options) {
    this.type = `${type}`
    this.bubbles = Boolean(options?.bubbles)
    this.cancelable = Boolean(options?.cancelable)
    this.timeStamp = native.uptime() * 1000
  }

  preventDefault() { this.defaultPrevented = this.cancelable }
  stopPropagation() {}
  stopImmediatePropagation() { stopped.add(this) }
}

export class CustomEvent extends Event {
  /** @param {string} type @param {any} [options] */
  constructor(type, options) {
    super(type, options)
    this.detail = options?.detail ?? null
  }
}

export class EventTarget {
  /** For each type, its listeners and whether each is called only once. @type {Map<string, Map<any, boolean>> | undefined} */
  #listeners

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return
    this.#listeners ??= new Map()
    const listeners = this.#listeners.get(type) ?? new Map()
    this.#listeners.set(type, listeners)
    if (listeners.has(listener)) return
    listeners.set(listener, Boolean(options?.once))
    options?.signal?.addEventListener('abort', () => listeners.delete(listener))
  }

  /** @param {string} type @param {unknown} listener */
  removeEventListener(type, listener) { this.#listeners?.get(type)?.delete(listener) }

  /** @param {Event} event */
  dispatchEvent(event) {
    const listeners = this.#listeners?.get(event.type) ?? new Map()
    event.target = event.currentTarget = this
    for (const [listener, once] of Array.from(listeners)) {
      if (!listeners.has(listener)) continue
      if (once) listeners.delete(listener)
      try {
        if (typeof listener === 'function') listener.call(this, event)
        else listener.handleEvent(event)
      } catch (error) {
        native.load('qdsh:host/errors.js').report(error)
      }
      if (stopped.delete(event)) break
    }
    event.currentTarget = null
    return !event.defaultPrevented
  }
}

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort

export class AbortSignal extends EventTarget {
  #aborted = false
  /** @type {any} */
  #reason
  /** @type {((event: Event) => void) | null} */
  onabort = null

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      if (signal.#aborted) return
      signal.#aborted = true
      signal.#reason = reason
      signal.addEventListener('abort', (/** @type {Event} */ event) => signal.onabort?.(event))
      signal.dispatchEvent(new Event('abort'))
    }
  }

  get aborted() { return this.#aborted }
  get reason() { return this.#reason }
  get [Symbol.toStringTag]() { return 'AbortSignal' }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal()
    abort(signal, reason)
    return signal
  }

  /** @param {number} delay */
  static timeout(delay) {
    if (typeof delay !== 'number' || !(delay >= 0)) throw new TypeError('AbortSignal.timeout needs a number of milliseconds')
    const signal = new AbortSignal()
    const expire = () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'))
    native.load('qdsh:globals/timers.js').setTimeout(expire, delay).unref()
    return signal
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const sources = [...signals]
    const first = sources.find(source => source.aborted)
    if (first) return AbortSignal.abort(first.reason)
    const signal = new AbortSignal()
    for (const source of sources) source.addEventListener('abort', () => abort(signal, source.reason), { signal })
    return signal
  }
}

export class AbortController {
  #signal = new AbortSignal()

  get signal() { return this.#signal }

  /** @param {unknown} [reason] */
  abort(reason) { abort(this.#signal, reason) }
}

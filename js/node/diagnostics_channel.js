import { wrongType } from './internal/errors.js'

/** @typedef {string | symbol} Name */

/** @type {Map<Name, Channel>} */
const channels = new Map()
const STAGES = /** @type {const} */ (['start', 'end', 'asyncStart', 'asyncEnd', 'error'])

/** A subscriber's error must not reach the publisher. @param {unknown} error */
const throwLater = error => queueMicrotask(() => { throw error })

class Channel {
  /** @type {Function[]} */
  #subscribers = []
  /** @type {Map<any, (message: unknown) => unknown>} */
  #stores = new Map()

  /** @param {Name} name */
  constructor(name) { this.name = name }

  get hasSubscribers() { return this.#subscribers.length + this.#stores.size > 0 }

  /** @param {Function} subscriber */
  subscribe(subscriber) {
    if (typeof subscriber !== 'function') throw wrongType('subscription', 'a function', subscriber)
    this.#subscribers = [...this.#subscribers, subscriber]
  }

  /** @param {Function} subscriber */
  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber)
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1)
    return index >= 0
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name)
      } catch (error) {
        throwLater(error)
      }
    }
  }

  /** @param {object} store @param {(message: unknown) => unknown} transform */
  bindStore(store, transform = message => message) { this.#stores.set(store, transform) }
  /** @param {object} store */
  unbindStore(store) { return this.#stores.delete(store) }

  /** @param {unknown} message @param {Function} work @param {unknown} [self] @param {unknown[]} args */
  runStores(message, work, self, ...args) {
    const innermost = () => (this.publish(message), work.apply(self, args))
    return [...this.#stores].reduce((inner, [store, transform]) => () => store.run(transform(message), inner), innermost)()
  }
}

/** @param {Name} name */
function channel(name) {
  if (typeof name !== 'string' && typeof name !== 'symbol') throw wrongType('channel', 'a string or a symbol', name)
  if (!channels.has(name)) channels.set(name, new Channel(name))
  return /** @type {Channel} */ (channels.get(name))
}

class TracingChannel {
  /** @param {string | Record<string, Channel>} source A name, or the five channels. */
  constructor(source) {
    const of = (/** @type {string} */ stage) => (typeof source === 'string' ? channel(`tracing:${source}:${stage}`) : source[stage])
    this.start = of('start')
    this.end = of('end')
    this.asyncStart = of('asyncStart')
    this.asyncEnd = of('asyncEnd')
    this.error = of('error')
  }

  get hasSubscribers() { return STAGES.some(stage => this[stage].hasSubscribers) }

  /** @param {Record<string, Function>} handlers */
  subscribe(handlers) { for (const stage of STAGES) if (handlers[stage]) this[stage].subscribe(handlers[stage]) }
  /** @param {Record<string, Function>} handlers */
  unsubscribe(handlers) { return STAGES.map(stage => !handlers[stage] || this[stage].unsubscribe(handlers[stage])).every(Boolean) }

  /** @param {any} context @param {() => unknown} work */
  #trace(context, work) {
    return this.start.runStores(context, () => {
      try {
        return work()
      } catch (error) {
        this.error.publish(Object.assign(context, { error }))
        throw error
      } finally {
        this.end.publish(context)
      }
    })
  }

  /** @param {any} context @param {object} outcome @param {() => unknown} next */
  #settle(context, outcome, next) {
    Object.assign(context, outcome)
    if ('error' in outcome) this.error.publish(context)
    try {
      return this.asyncStart.runStores(context, next)
    } finally {
      this.asyncEnd.publish(context)
    }
  }

  /** @param {Function} work @param {any} context @param {unknown} [self] @param {unknown[]} args */
  traceSync(work, context = {}, self, ...args) { return this.#trace(context, () => (context.result = work.apply(self, args))) }

  /** @param {Function} work @param {any} context @param {unknown} [self] @param {unknown[]} args */
  tracePromise(work, context = {}, self, ...args) {
    if (!this.hasSubscribers) return work.apply(self, args)
    return this.#trace(context, () => Promise.resolve(work.apply(self, args)).then(
      result => this.#settle(context, { result }, () => result),
      error => this.#settle(context, { error }, () => Promise.reject(error)),
    ))
  }

  /** @param {Function} work @param {any} context @param {unknown} [self] @param {any[]} args */
  traceCallback(work, position = -1, context = {}, self, ...args) {
    const callback = args.at(position)
    if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
    const traced = (/** @type {unknown[]} */ ...given) =>
      this.#settle(context, given[0] ? { error: given[0] } : { result: given[1] }, () => callback(...given))
    return this.#trace(context, () => work.apply(self, args.with(position, traced)))
  }
}

export default {
  Channel,
  channel,
  /** @param {string | Record<string, Channel>} source */
  tracingChannel: source => new TracingChannel(source),
  /** @param {Name} name */
  hasSubscribers: name => channels.get(name)?.hasSubscribers ?? false,
  /** @param {Name} name @param {Function} subscriber */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  /** @param {Name} name @param {Function} subscriber */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
}

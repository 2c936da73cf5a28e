import { aborted, coded, wrongType } from './internal/errors.js'

/** @typedef {string | symbol} Name */
/** @typedef {{ listener: Function, once: boolean }} Entry */

/** Kept outside the emitter, since old code inherits without calling the constructor. @type {WeakMap<object, Map<Name, Entry[]>>} */
const tables = new WeakMap()
/** @type {WeakMap<object, number>} */
const limits = new WeakMap()
const errorMonitor = Symbol('events.errorMonitor')

/** @param {object} emitter @param {Name} name */
const entriesOf = (emitter, name) => tables.get(emitter)?.get(name) ?? []

/** @param {object} emitter @param {Name} name @param {Entry[]} entries */
function store(emitter, name, entries) {
  const table = tables.get(emitter) ?? new Map()
  tables.set(emitter, table)
  if (entries.length > 0) table.set(name, entries)
  else table.delete(name)
}

/** @param {any} emitter @param {Name} name @param {Entry | undefined} entry */
function remove(emitter, name, entry) {
  if (!entry || !entriesOf(emitter, name).includes(entry)) return false
  store(emitter, name, entriesOf(emitter, name).filter(other => other !== entry))
  if (entriesOf(emitter, 'removeListener').length > 0) emitter.emit('removeListener', name, entry.listener)
  return true
}

const adder = ({ once = false, first = false }) =>
  /** @this {any} @param {Name} name @param {Function} listener */
  function (name, listener) {
    if (typeof listener !== 'function') throw wrongType('listener', 'a function', listener)
    if (entriesOf(this, 'newListener').length > 0) this.emit('newListener', name, listener)
    const entries = entriesOf(this, name)
    store(this, name, entries.toSpliced(first ? 0 : entries.length, 0, { listener, once }))
    return this
  }

/** A function and not a class, so that `EventEmitter.call(this)` works. */
function EventEmitter() {}

const methods = {
  on: adder({}),
  once: adder({ once: true }),
  prependListener: adder({ first: true }),
  prependOnceListener: adder({ once: true, first: true }),
  /** @param {Name} name @param {Function} listener */
  off(name, listener) {
    remove(this, name, entriesOf(this, name).findLast(entry => entry.listener === listener))
    return this
  },
  /** @param {Name} [only] */
  removeAllListeners(only) {
    for (const name of only === undefined ? this.eventNames() : [only]) {
      for (const entry of entriesOf(this, name).toReversed()) remove(this, name, entry)
    }
    return this
  },
  /** @param {Name} name @param {unknown[]} args */
  emit(name, ...args) {
    const entries = entriesOf(this, name)
    if (name === 'error' && entriesOf(this, errorMonitor).length > 0) this.emit(errorMonitor, ...args)
    if (name === 'error' && entries.length === 0) {
      throw args[0] instanceof Error ? args[0] : coded('ERR_UNHANDLED_ERROR', `Unhandled error. (${String(args[0])})`, Error)
    }
    for (const entry of entries) if (!entry.once || remove(this, name, entry)) entry.listener.apply(this, args)
    return entries.length > 0
  },
  /** @param {Name} name */
  listeners(name) { return entriesOf(this, name).map(entry => entry.listener) },
  /** @param {Name} name @param {Function} [only] */
  listenerCount(name, only) { return entriesOf(this, name).filter(entry => !only || entry.listener === only).length },
  /** @returns {Name[]} */
  eventNames() { return [...(tables.get(this)?.keys() ?? [])] },
  getMaxListeners() { return limits.get(this) ?? statics.defaultMaxListeners },
  /** @param {number} limit */
  setMaxListeners(limit) {
    limits.set(this, limit)
    return this
  },
}
Object.assign(EventEmitter.prototype, methods, { addListener: methods.on, removeListener: methods.off, rawListeners: methods.listeners })

/** Listens to an emitter or an event target. @param {any} source @param {Name} name @param {Function} listener */
function listen(source, name, listener) {
  const [on, off] = source.on ? ['on', 'off'] : ['addEventListener', 'removeEventListener']
  source[on](name, listener)
  return () => source[off](name, listener)
}

/** @param {any} source @param {Name} name @param {{ signal?: any }} options */
function once(source, name, { signal } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw aborted(signal)
    /** @param {(args: unknown[]) => void} settle */
    const last = settle => (/** @type {unknown[]} */ ...args) => {
      for (const stop of stops) stop()
      settle(args)
    }
    const stops = [listen(source, name, last(resolve))]
    if (source.on && name !== 'error') stops.push(listen(source, 'error', last(([error]) => reject(error))))
    if (signal) stops.push(listen(signal, 'abort', last(() => reject(aborted(signal)))))
  })
}

/**
 * The arguments of each event from now on, until an error, the signal or one of the `close` events.
 * @param {any} source @param {Name} name @param {{ signal?: any, close?: Name[] }} options
 */
function on(source, name, { signal, close = [] } = {}) {
  if (signal?.aborted) throw aborted(signal)
  /** @type {unknown[][]} */
  const queue = []
  /** @type {{ error?: unknown } | undefined} */
  let ending
  let wake = () => {}
  /** @param {{ error?: unknown }} how */
  function end(how) {
    ending ??= how
    for (const stop of stops) stop()
    wake()
  }
  const stops = close.map(last => listen(source, last, () => end({})))
  stops.push(listen(source, name, (/** @type {unknown[]} */ ...args) => queue.push(args) && wake()))
  if (source.on && name !== 'error') stops.push(listen(source, 'error', (/** @type {unknown} */ error) => end({ error })))
  if (signal) stops.push(listen(signal, 'abort', () => end({ error: aborted(signal) })))
  return (async function* () {
    try {
      while (queue.length > 0 || !ending) {
        if (queue.length > 0) yield* queue.splice(0)
        else await new Promise(resolve => (wake = () => resolve(null)))
      }
      if ('error' in ending) throw ending.error
    } finally {
      end({})
    }
  })()
}

const statics = {
  EventEmitter,
  on,
  once,
  defaultMaxListeners: 10,
  errorMonitor,
  /** @param {any} source @returns {number} */
  getMaxListeners: source => methods.getMaxListeners.call(source),
  /** @param {any} emitter @param {Name} name */
  getEventListeners: (emitter, name) => emitter.listeners(name),
  /** @param {any} emitter @param {Name} name */
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  /** @param {AbortSignal} signal @param {() => void} listener */
  addAbortListener(signal, listener) {
    if (signal.aborted) queueMicrotask(listener)
    else signal.addEventListener('abort', listener, { once: true })
    return { [Reflect.get(Symbol, 'dispose')]: () => signal.removeEventListener('abort', listener) }
  },
  /** @param {number} limit @param {object[]} sources */
  setMaxListeners(limit, ...sources) {
    if (sources.length === 0) statics.defaultMaxListeners = limit
    for (const source of sources) limits.set(source, limit)
  },
}

export default Object.assign(EventEmitter, statics)

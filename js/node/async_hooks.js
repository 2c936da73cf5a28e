import { current } from '../host/port.js'
import { enter, startTracking, within } from './internal/async-context.js'
import { string, wrongType } from './internal/errors.js'

let lastId = 0

class AsyncResource {
  #frame = current.frame
  #id = ++lastId
  #trigger

  /** @param {string} type @param {number | { triggerAsyncId?: number }} [options] */
  constructor(type, options) {
    string(type, 'type')
    this.#trigger = typeof options === 'number' ? options : (options?.triggerAsyncId ?? 0)
  }

  /** @param {Function} callback @param {unknown} [self] @param {unknown[]} args */
  runInAsyncScope(callback, self, ...args) { return within(this.#frame, () => callback.apply(self, args)) }

  /** @param {Function} callback @param {unknown} [self] */
  bind(callback, self) {
    if (typeof callback !== 'function') throw wrongType('fn', 'a function', callback)
    const run = this.runInAsyncScope.bind(this, callback)
    /** @this {unknown} @param {unknown[]} args */
    function bound(...args) { return run(self ?? this, ...args) }
    return Object.defineProperty(bound, 'length', { value: callback.length })
  }

  /** @param {Function} callback @param {string} [type] @param {unknown} [self] */
  static bind(callback, type, self) { return new AsyncResource(type ?? 'bound').bind(callback, self) }

  asyncId() { return this.#id }
  triggerAsyncId() { return this.#trigger }
  /** Only `createHook` could observe this, and qdsh does not have it. */
  emitDestroy() { return this }
}

class AsyncLocalStorage {
  /** `disable` replaces it, which hides the store in every frame. */
  #key = {}
  #defaultValue

  /** @param {{ defaultValue?: unknown, name?: string }} options */
  constructor({ defaultValue, name = '' } = {}) {
    this.#defaultValue = defaultValue
    this.name = name
    startTracking()
  }

  /** @param {unknown} store */
  #frameWith(store) { return new Map(current.frame).set(this.#key, store) }

  getStore() { return current.frame?.has(this.#key) ? current.frame.get(this.#key) : this.#defaultValue }
  /** @param {unknown} store @param {Function} callback @param {unknown[]} args */
  run(store, callback, ...args) { return within(this.#frameWith(store), () => callback(...args)) }
  /** @param {Function} callback @param {unknown[]} args */
  exit(callback, ...args) { return this.run(undefined, callback, ...args) }
  /** @param {unknown} store */
  enterWith(store) { enter(this.#frameWith(store)) }
  disable() { this.#key = {} }

  /** @param {Function} callback */
  static bind(callback) { return AsyncResource.bind(callback) }
  static snapshot() { return AsyncResource.bind((/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) => callback(...args)) }
}

export default { AsyncLocalStorage, AsyncResource }

// A namespace that a plugin has registered: its value, and those who watch it.
import { messageOf, report } from '../../host/errors.js'
import { deepEqualJson } from '../../packages/dsh-settings.js'
import { deepFreeze } from '../messages.js'
import { isMap, merge } from './sections.js'

/** @typedef {{ user?: any, at?: string }} Written What the file says under a namespace, and where. */
/** @typedef {{ base?: object, applies?: string, validate?(value: unknown): void }} Options */

export class Registration {
  /** @type {Set<(next: unknown, previous: unknown) => void>} */
  #watchers = new Set()

  /**
   * @param {string} ns
   * @param {any} schema
   * @param {Options} options
   * @param {Written} written
   */
  constructor(ns, schema, options, written) {
    this.ns = ns
    this.schema = schema
    this.options = options
    this.value = this.load(written)
  }

  /** @param {unknown} user Throws if it is invalid. */
  resolve(user) {
    if (user !== undefined && !isMap(user)) throw new TypeError('a namespace holds a map')
    const value = deepFreeze(this.schema(merge(this.options.base ?? {}, user)))
    this.options.validate?.(value)
    return value
  }

  /** @param {Written} written Like `resolve`, with the place in the file in its error. */
  load({ user, at }) {
    try {
      return this.resolve(user)
    } catch (error) {
      throw new Error(`${at ? `${at}: ` : ''}the settings of \`${this.ns}\`: ${messageOf(error)}`, { cause: error })
    }
  }

  /** @param {unknown} next */
  commit(next) {
    const previous = this.value
    if (deepEqualJson(next, previous)) return
    this.value = next
    for (const watcher of this.#watchers) watcher(next, previous)
  }

  /** @param {(next: any, previous: any) => unknown} listener Its calls do not overlap. */
  watch(listener) {
    /** @type {Promise<unknown>} */
    let queue = Promise.resolve()
    /** @type {(next: unknown, previous: unknown) => void} */
    const watcher = (next, previous) => {
      queue = queue
        .then(() => this.#watchers.has(watcher) && listener(next, previous))
        .catch(error => report(error, `a watcher of the settings \`${this.ns}\` failed`))
    }
    this.#watchers.add(watcher)
    return () => void this.#watchers.delete(watcher)
  }

  dispose() {
    this.#watchers.clear()
  }
}

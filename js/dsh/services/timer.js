// The `timer` service: timers that are cancelled when the plugin unloads.

import { BuiltInService } from '../built-in-service.js'

/** @typedef {(...args: any[]) => void} Action */

export default class Timer extends BuiltInService {
  /** @type {(action: Action, delay: number) => () => unknown} */
  setTimeout(action, delay) {
    const cancel = this.ctx.effect(() => {
      const timer = setTimeout(() => (cancel(), action()), delay)
      return () => clearTimeout(timer)
    })
    return cancel
  }

  /** @type {(action: Action, delay: number) => () => unknown} */
  setInterval(action, delay) {
    return this.ctx.effect(() => {
      const timer = setInterval(action, delay)
      return () => clearInterval(timer)
    })
  }

  /**
   * With only a delay, returns a promise.
   * @param {Action | number} action
   */
  timeout(action, delay = 0) {
    return typeof action === 'function' ? this.setTimeout(action, delay) : new Promise(resolve => this.setTimeout(resolve, action))
  }

  /**
   * With only a delay, returns an endless asynchronous iterator.
   * @param {Action | number} action
   */
  interval(action, delay = 0) {
    return typeof action === 'function' ? this.setInterval(action, delay) : this.#ticks(action)
  }

  /** @param {number} delay */
  async *#ticks(delay) {
    for (;;) yield await this.timeout(delay)
  }

  /** @type {(action: Action, delay: number) => Action} */
  debounce(action, delay) {
    /** @type {(() => unknown) | undefined} */
    let cancel
    /** @type {Action} */
    const debounced = (...args) => {
      cancel?.()
      cancel = this.setTimeout(() => action(...args), delay)
    }
    return Object.assign(debounced, { dispose: () => cancel?.() })
  }

  /** @type {(action: Action, delay: number, noTrailing?: boolean) => Action} */
  throttle(action, delay, noTrailing = false) {
    /** @type {(() => unknown) | undefined} */
    let cancel
    let last = -Infinity
    /** @type {Action} */
    const run = (...args) => {
      last = Date.now()
      action(...args)
    }
    /** @type {Action} */
    const throttled = (...args) => {
      cancel?.()
      const wait = last + delay - Date.now()
      if (wait <= 0) run(...args)
      else if (!noTrailing) cancel = this.setTimeout(() => run(...args), wait)
    }
    return Object.assign(throttled, { dispose: () => cancel?.() })
  }
}

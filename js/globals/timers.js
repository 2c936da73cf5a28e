// Timers, as Node has them. A plugin's timer never keeps qdsh running, so `ref` and `unref` matter only in a script.
import native from 'qdsh:native'
import { closeChannel, openChannel, setReferenced } from '../host/port.js'

const MAX_DELAY = 2 ** 31 - 1

class Timeout {
  #channel = 0
  #delay
  #fire
  #referenced = true
  #isCleared = false

  /**
   * @param {Function} callback
   * @param {number} delay
   * @param {unknown[]} args
   * @param {boolean} repeats
   */
  constructor(callback, delay, args, repeats) {
    if (typeof callback !== 'function') throw new TypeError('a timer needs a function to call')
    this.#delay = delay
    this.#fire = () => {
      if (repeats) native.setTimer(this.#channel, delay)
      else closeChannel(this.#channel)
      callback(...args)
    }
    this.refresh()
  }

  refresh() {
    if (this.#isCleared) return this
    clearTimeout(this.#channel)
    this.#channel = openChannel(this.#fire)
    setReferenced(this.#channel, this.#referenced)
    native.setTimer(this.#channel, this.#delay)
    return this
  }

  close() {
    this.#isCleared = true
    clearTimeout(this.#channel)
    return this
  }

  ref() {
    setReferenced(this.#channel, (this.#referenced = true))
    return this
  }

  unref() {
    setReferenced(this.#channel, (this.#referenced = false))
    return this
  }

  hasRef() {
    return this.#referenced
  }

  [Symbol.toPrimitive]() {
    return this.#channel
  }
}

/** @param {unknown} delay */
const clamp = delay => (Number(delay) >= 1 && Number(delay) <= MAX_DELAY ? Number(delay) : 1)

/** @typedef {(callback: Function, delay?: number, ...args: unknown[]) => Timeout} SetTimer */

/** @type {SetTimer} */
export const setTimeout = (callback, delay, ...args) => new Timeout(callback, clamp(delay), args, false)
/** @type {SetTimer} */
export const setInterval = (callback, delay, ...args) => new Timeout(callback, clamp(delay), args, true)
/** @type {(callback: Function, ...args: unknown[]) => Timeout} */
export const setImmediate = (callback, ...args) => new Timeout(callback, 0, args, false)

/** @param {Timeout | number | undefined | null} timer */
export function clearTimeout(timer) {
  if (timer instanceof Timeout) return void timer.close()
  const channel = Number(timer)
  if (!(channel > 0)) return
  closeChannel(channel)
  native.clearTimer(channel)
}

export { clearTimeout as clearInterval, clearTimeout as clearImmediate }

for (const [name, start] of Object.entries({ setTimeout, setImmediate })) {
  Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), { get: () => native.load('node:timers/promises')[name] })
}

import * as timers from '../../globals/timers.js'
import { aborted } from '../internal/errors.js'

/** @typedef {{ signal?: import('../../globals/events.js').AbortSignal, ref?: boolean }} Options */

/** @param {(fire: () => void) => any} start @param {unknown} value @param {Options} options */
const wait = (start, value, { signal, ref } = {}) =>
  new Promise((resolve, reject) => {
    if (signal?.aborted) throw aborted(signal)
    const timer = start(() => {
      signal?.removeEventListener('abort', cancel)
      resolve(value)
    })
    if (ref === false) timer.unref()
    function cancel() {
      timers.clearTimeout(timer)
      if (signal) reject(aborted(signal))
    }
    signal?.addEventListener('abort', cancel)
  })

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
const setTimeout = (delay, value, options) => wait(fire => timers.setTimeout(fire, delay), value, options)
/** @param {unknown} [value] @param {Options} [options] */
const setImmediate = (value, options) => wait(timers.setImmediate, value, options)

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
async function* setInterval(delay, value, options) {
  for (;;) yield setTimeout(delay, value, options)
}

const scheduler = {
  /** @param {number} delay @param {Options} [options] */
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
}

export default { setTimeout, setImmediate, setInterval, scheduler }

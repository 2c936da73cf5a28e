// How long plugins may keep the start waiting. Some install what they need in `apply`, which takes minutes.
import native from 'qdsh:native'
import { setInterval } from '../globals/timers.js'
import { hasReferencedChannels } from '../host/port.js'

/** The limit while no process, request or timer is pending, so that nothing is likely to end the wait. */
const IDLE_SECONDS = 10
const MAX_MINUTES = 10

/**
 * Waits for `work`. Seconds are counted by a timer, so a large module that keeps the thread busy costs only one.
 * @param {Promise<unknown>} work
 * @param {() => string[]} starting The ids of the rows that have not started yet.
 * @returns {Promise<Error | undefined>} Why it gave up, if it did.
 */
export function waitForStart(work, starting) {
  return new Promise((resolve, reject) => {
    let [seconds, idle] = [0, 0]
    const timer = setInterval(() => {
      seconds++
      if (!hasReferencedChannels() && ++idle === IDLE_SECONDS) end(`it did not start within ${IDLE_SECONDS} s`)
      else if (seconds === MAX_MINUTES * 60) end(`it did not start within ${MAX_MINUTES} minutes`)
      else if (seconds === IDLE_SECONDS) native.warn(`waiting up to ${MAX_MINUTES} minutes for \`${starting().join('`, `')}\` to start`)
    }, 1000).unref()
    /** @param {string} [cause] */
    function end(cause) {
      timer.close()
      resolve(cause ? new Error(cause) : undefined)
    }
    work.then(() => end(), error => (timer.close(), reject(error)))
  })
}

// `@deepseek-ai/dsh-timeout`, as plugins import it.

export const MAX_TIMER_DELAY_MS = 2 ** 31 - 1

/** The abort reason of a signal that timed out. */
export class TimeoutReason extends Error {
  name = 'TimeoutReason'

  /** @param {string} code @param {number} timeoutMs */
  constructor(code, timeoutMs) {
    super(`${code} after ${timeoutMs}ms`)
    this.code = code
    this.timeoutMs = timeoutMs
  }
}

/** @type {(ms: number, name: string, most?: number) => void} */
function check(ms, name, most = Number.MAX_VALUE) {
  if (typeof ms !== 'number' || !(ms > 0 && ms <= most)) throw new RangeError(`${name} must be a positive number of milliseconds that a timer can hold`)
}

/** @type {(requested: number | undefined, usual: number, most: number, name?: string) => number} */
export function clampTimeout(requested, usual, most, name = 'timeoutMs') {
  if (requested !== undefined) check(requested, name)
  return Math.min(requested ?? usual, most)
}

/**
 * A signal that follows `upstream`, and also aborts if the timer is armed and runs out.
 * @param {AbortSignal | undefined} upstream @param {number} ms @param {string} code
 */
function timeoutSignal(upstream, ms, code) {
  check(ms, 'timeoutMs', MAX_TIMER_DELAY_MS)
  const own = new AbortController()
  /** @type {any} */
  let timer
  const disarm = () => clearTimeout(timer)
  const arm = () => void (disarm(), (timer = setTimeout(() => own.abort(new TimeoutReason(code, ms)), ms)))
  return { signal: upstream ? AbortSignal.any([upstream, own.signal]) : own.signal, arm, disarm }
}

/** @param {AbortSignal | undefined} upstream @param {number} ms 0 for no limit. @param {string} code */
export function deadline(upstream, ms, code) {
  if (ms <= 0) return { signal: upstream ?? new AbortController().signal, [Symbol.dispose]() {} }
  const { signal, arm, disarm } = timeoutSignal(upstream, ms, code)
  arm()
  return { signal, [Symbol.dispose]: disarm }
}

/**
 * Its signal aborts when one `next` takes longer than `ms` with no `pulse`.
 * @param {AbortSignal | undefined} upstream @param {number} ms @param {string} code
 */
export function idleWatchdog(upstream, ms, code) {
  const { signal, arm, disarm } = timeoutSignal(upstream, ms, code)
  let state = 'idle'
  return {
    signal,
    /** @param {AsyncIterator<unknown>} iterator */
    async next(iterator) {
      if (state !== 'idle') throw new Error(`the watchdog is ${state}`)
      state = 'waiting'
      arm()
      try {
        return await iterator.next()
      } finally {
        disarm()
        if (state === 'waiting') state = 'idle'
      }
    },
    pulse: () => void (state === 'waiting' && arm()),
    [Symbol.dispose]: () => void (disarm(), (state = 'disposed')),
  }
}

/** @type {(signal: { reason?: unknown }, code?: string) => TimeoutReason | undefined} */
export const timeoutOf = ({ reason }, code) => (reason instanceof TimeoutReason && (code ?? reason.code) === reason.code ? reason : undefined)

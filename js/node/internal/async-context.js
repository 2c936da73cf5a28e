// Carries `current.frame`, the stores of all `AsyncLocalStorage` instances, from where a job is asked for to where it runs.
//
// QuickJS has no hook around the job that continues an `await` or a `then`. So each such job gets a marker, queued just
// before it, which sets the frame, runs the next job itself, and clears the frame. Timers and I/O need no marker, since
// a channel keeps its frame. A marker counts as a handler, so a promise that is only given to `Promise.resolve`, or only has
// its `constructor` read, is no longer reported when it rejects.
import native from 'qdsh:native'
import { current } from '../../host/port.js'

/** @typedef {typeof current.frame} Frame */

const [INIT, BEFORE, AFTER, RESOLVE] = [0, 1, 2, 3]
const enqueue = queueMicrotask

/** The frame in which each promise was made, and whether a job with no marker may be waiting for it. @type {WeakMap<object, { frame: Frame, mayBeAwaited: boolean }>} */
const origins = new WeakMap()
/** @type {{ frame: Frame } | undefined} */
let upcoming
let isInMarker = false
let isMarking = false
let isStarted = false
/** Whether a thenable is being asked to settle a promise that an `await` may have made for it. */
let isUnwrapping = false
/** Whether the running job has queued a marker for a job that may not exist. */
let mayBeUnused = false

/** Of several markers in a row, the last one counts. @param {Frame} frame */
const marker = frame => () => {
  upcoming = { frame }
  if (isInMarker) return
  isInMarker = true
  try {
    while (upcoming) {
      current.frame = upcoming.frame
      upcoming = undefined
      native.runNextJob()
      if (mayBeUnused && !upcoming) clearMarker()
    }
  } finally {
    isInMarker = false
    current.frame = undefined
  }
}

/** For a job that settles the promise of an `await`. A rejection has no hook, so its marker is queued ahead. @param {Frame} frame */
const relay = frame => () => {
  markPossibleJob(frame)
  marker(frame)()
}

/** @param {Frame} frame */
function markPossibleJob(frame) {
  enqueue(marker(frame))
  mayBeUnused = frame !== undefined
}

/** A marker that was queued for no job must not reach the next one. */
function clearMarker() {
  mayBeUnused = false
  if (isStarted) enqueue(marker(undefined))
}

/** Called when a job is about to be attached to `promise`. @param {Promise<unknown>} promise */
function mark(promise) {
  const origin = origins.get(promise)
  if (origin) origin.mayBeAwaited = false
  isMarking = true
  try {
    native.whenSettled(promise, (isUnwrapping ? relay : marker)(current.frame))
  } catch {
    // It only inherits from `Promise.prototype`.
  } finally {
    isMarking = false
  }
}

/** @param {number} event @param {Promise<unknown>} promise @param {Promise<unknown> | undefined} parent The promise whose `then` made it. */
function onPromise(event, promise, parent) {
  if (event === INIT) {
    origins.set(promise, { frame: current.frame, mayBeAwaited: !parent })
    // A subclass has a `constructor` of its own.
    if (parent && !isMarking && Object.getPrototypeOf(parent) !== Promise.prototype) mark(parent)
  } else if (event === BEFORE || event === AFTER) {
    const origin = event === BEFORE ? origins.get(promise) : undefined
    current.frame = origin?.frame
    isUnwrapping = origin?.mayBeAwaited ?? false
    // `then` may reject at once, or throw.
    if (isUnwrapping) markPossibleJob(current.frame)
  } else if (event === RESOLVE) {
    // `await` wraps what is not a promise in a new one. A promise from before the start has only unmarked jobs.
    const origin = origins.get(promise)
    if (origin?.mayBeAwaited !== false) markPossibleJob(origin?.frame)
  }
}

/** Until this is called, promises cost nothing extra. */
export function startTracking() {
  if (isStarted) return
  isStarted = true
  native.setPromiseHook(onPromise)
  // Both `await` and `then` read this just before they attach their job.
  Object.defineProperty(Promise.prototype, 'constructor', {
    get() {
      if (this !== Promise.prototype) mark(this)
      return Promise
    },
    set(value) { Object.defineProperty(this, 'constructor', { value, writable: true, configurable: true }) },
  })
  globalThis.queueMicrotask = job => {
    enqueue(marker(current.frame))
    enqueue(job)
  }
}

/** @template T @param {Frame} frame @param {() => T} work */
export function within(frame, work) {
  const outer = current.frame
  current.frame = frame
  try {
    return work()
  } finally {
    current.frame = outer
    if (frame !== outer) clearMarker()
  }
}

/** Sets the frame for the rest of this job. @param {Frame} frame */
export function enter(frame) {
  current.frame = frame
  clearMarker()
}

import { aborted, coded, wrongType } from '../errors.js'
import { later } from './base.js'
import { finished } from './finished.js'
import { from, readableStatics, writableStatics } from './iterables.js'

/** @import { Callback } from './base.js' */

/** @param {any} stage */
const isStream = stage => typeof stage?.on === 'function'

/** @param {any} source */
const toReadable = source => (isStream(source) ? source : source?.getReader ? readableStatics.fromWeb(source, { objectMode: true }) : from(source))

/**
 * Joins streams, iterables and functions of iterables. If one fails, all are destroyed.
 * @param {any[]} stages @param {{ signal?: AbortSignal, end?: boolean }} options @param {Callback} callback
 */
export function pipeline(stages, { signal, end = true }, callback) {
  if (stages.length < 2) throw coded('ERR_MISSING_ARGS', 'A pipeline needs at least two streams')
  const controller = new AbortController()
  /** @type {Set<any>} */
  const unfinished = new Set()
  /** @type {{ error?: any, value?: unknown }} */
  const outcome = {}

  /** @param {any} error */
  function stop(error) {
    // A stream that closed early is the effect of a failure more often than its cause.
    if (!outcome.error || outcome.error.code === 'ERR_STREAM_PREMATURE_CLOSE') outcome.error = error
    controller.abort()
    for (const stage of unfinished) stage.destroy?.(error)
  }
  const abort = () => stop(aborted(/** @type {AbortSignal} */ (signal)))
  /** @param {unknown} stage @returns {Callback} */
  function track(stage) {
    unfinished.add(stage)
    return error => {
      unfinished.delete(stage)
      if (error) stop(error)
      if (unfinished.size > 0) return
      signal?.removeEventListener('abort', abort)
      later(() => callback(outcome.error, outcome.value))
    }
  }
  /** @param {any} source */
  function read(source) {
    const stream = toReadable(source)
    if (!unfinished.has(stream)) finished(stream, { writable: false }, track(stream))
    return stream
  }
  /** @param {any} source @param {any} target @param {boolean} isLast */
  function write(source, target, isLast) {
    const ends = !isLast || (end && target.fd !== 1 && target.fd !== 2)
    if (ends) finished(target, isLast ? { readable: false } : {}, track(target))
    else target.on('error', stop)
    return read(source).pipe(target, { end: ends })
  }

  const options = { signal: controller.signal }
  let source = typeof stages[0] === 'function' ? stages[0](options) : stages[0]
  for (const [index, stage] of stages.slice(1).entries()) {
    const isLast = index === stages.length - 2
    if (typeof stage === 'function') {
      source = stage(read(source)[Symbol.asyncIterator](), options)
      if (isLast && typeof source?.then === 'function') {
        const done = track(source)
        source.then((/** @type {unknown} */ value) => done(void (outcome.value = value)), done)
      } else if (isLast) source = read(source).resume()
    } else if (isStream(stage)) source = write(source, stage, isLast)
    else if (stage?.getWriter || stage?.writable?.getWriter) {
      write(source, writableStatics.fromWeb(stage.writable ?? stage, { objectMode: true }), isLast)
      source = stage.readable ?? stage
    } else throw wrongType('stream', 'a stream or a function', stage)
  }
  if (signal?.aborted) abort()
  else signal?.addEventListener('abort', abort)
  return source
}

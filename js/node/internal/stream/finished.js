// Waiting for a stream: for its end, and for each of its chunks.
import { aborted, wrongType } from '../errors.js'
import { fault, later } from './base.js'

/**
 * Calls back once the stream has ended, failed or closed early. Returns a function that stops listening.
 * @param {any} stream @param {any} options @param {any} [callback]
 * @returns {() => void}
 */
export function finished(stream, options, callback) {
  if (typeof options === 'function') return finished(stream, {}, options)
  if (typeof stream?.on !== 'function') throw wrongType('stream', 'a stream', stream)
  const { signal, readable = typeof stream.read === 'function', writable = typeof stream.write === 'function' } = options ?? {}
  const life = stream._life
  const watchesAll = readable === Boolean(stream._readableState) && writable === Boolean(stream._writableState)
  const willClose = life?.autoDestroy && life.emitClose && watchesAll
  let [toRead, toWrite, settled] = [readable && !stream.readableEnded, writable && !stream.writableFinished, false]

  /** @param {unknown} [error] */
  function settle(error) {
    if (settled) return
    settled = true
    signal?.removeEventListener('abort', abort)
    callback.call(stream, error)
  }
  const abort = () => settle(aborted(signal))
  const check = () => toRead || toWrite || willClose || settle()
  const listeners = {
    end() {
      toRead = false
      check()
    },
    finish() {
      toWrite = false
      check()
    },
    error: settle,
    close: () => settle(stream.errored ?? (toRead || toWrite ? fault('ERR_STREAM_PREMATURE_CLOSE', 'Premature close') : undefined)),
  }
  for (const [name, listener] of Object.entries(listeners)) stream.on(name, listener)
  signal?.addEventListener('abort', abort)
  later(signal?.aborted ? abort : life?.closeEmitted || life?.errorEmitted ? listeners.close : check)
  return () => {
    settled = true
    signal?.removeEventListener('abort', abort)
    for (const [name, listener] of Object.entries(listeners)) stream.removeListener(name, listener)
  }
}

/** @param {any} stream @param {boolean} destroyOnReturn */
export async function* chunksOf(stream, destroyOnReturn) {
  /** @type {{ error: unknown } | undefined} */
  let ending
  let wake = () => {}
  const onReadable = () => wake()
  stream.on('readable', onReadable)
  const stop = finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
    ending = { error }
    wake()
  })
  try {
    for (;;) {
      const chunk = stream.read()
      if (chunk !== null) yield chunk
      else if (ending?.error) throw ending.error
      else if (ending) return
      else await new Promise(resolve => (wake = () => resolve(null)))
    }
  } finally {
    stream.off('readable', onReadable)
    if (ending?.error || (destroyOnReturn && !ending)) stream.destroy()
    else stop()
  }
}

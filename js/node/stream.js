import { complete, unsupported } from '../host/unsupported.js'
import { wrongType } from './internal/errors.js'
import { Stream, addAbortSignal, defaultHighWaterMarks } from './internal/stream/base.js'
import { Duplex, PassThrough, Transform } from './internal/stream/duplex.js'
import { finished } from './internal/stream/finished.js'
import { readableStatics, writableStatics } from './internal/stream/iterables.js'
import { pipeline as join } from './internal/stream/pipeline.js'
import { Readable } from './internal/stream/readable.js'
import { Writable } from './internal/stream/writable.js'
import promises from './stream/promises.js'

/** @param {any[]} args The stages, or an array of them, and then a callback. */
function pipeline(...args) {
  const callback = args.pop()
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
  return join(args.length === 1 && Array.isArray(args[0]) ? args[0] : args, {}, callback)
}

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom')
Reflect.set(pipeline, PROMISIFIED, promises.pipeline)
Reflect.set(finished, PROMISIFIED, promises.finished)

complete(Readable.prototype, 'node:stream.Readable', ['map', 'filter', 'flatMap', 'forEach', 'reduce', 'some', 'every', 'find', 'take', 'drop', 'compose', 'wrap'])
// A duplex must not inherit these from `Readable`, whose streams have one side.
for (const name of ['from', 'fromWeb', 'toWeb']) Duplex[name] = unsupported(`node:stream.Duplex.${name}`)
Object.assign(Readable, readableStatics)
Object.assign(Writable, writableStatics)

export default Object.assign(Stream, {
  Stream, Readable, Writable, Duplex, Transform, PassThrough, pipeline, finished, addAbortSignal, promises,
  /** @param {any} stream */
  isReadable: stream => stream?.readable === true,
  /** @param {any} stream */
  isWritable: stream => stream?.writable === true,
  /** @param {any} stream */
  isErrored: stream => Boolean(stream?.errored),
  /** @param {any} stream */
  isDestroyed: stream => Boolean(stream?.destroyed),
  /** @param {any} stream */
  isDisturbed: stream => Boolean(stream?.readableDidRead || stream?.readableAborted),
  /** @param {any} stream @param {unknown} [error] */
  destroy: (stream, error) => void stream.destroy(error),
  /** @param {boolean} objectMode */
  getDefaultHighWaterMark: objectMode => defaultHighWaterMarks[objectMode ? 'objects' : 'bytes'],
  /** @param {boolean} objectMode @param {number} mark */
  setDefaultHighWaterMark: (objectMode, mark) => void (defaultHighWaterMarks[objectMode ? 'objects' : 'bytes'] = mark),
})

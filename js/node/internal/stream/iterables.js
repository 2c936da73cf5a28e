// Conversions between Node streams, iterables and web streams.
import { coded, wrongType } from '../errors.js'
import { promised } from './base.js'
import { Readable } from './readable.js'
import { Writable } from './writable.js'
import { finished } from './finished.js'

/** @import { Callback } from './base.js' */

/** @param {any} source @param {object} [options] */
export function from(source, options) {
  const iterable = typeof source === 'string' || source instanceof Uint8Array ? [source] : source
  const iterator = iterable?.[Symbol.asyncIterator]?.() ?? iterable?.[Symbol.iterator]?.()
  if (!iterator) throw wrongType('iterable', 'an iterable', source)
  async function next() {
    const { done, value } = await iterator.next()
    const chunk = done ? null : await value
    if (!done && chunk === null) throw coded('ERR_STREAM_NULL_VALUES', 'May not write null values to stream')
    stream.push(chunk)
  }
  const stream = new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read: () => void next().catch(error => stream.destroy(error)),
    /** @param {unknown} error @param {Callback} done */
    destroy: (error, done) => void Promise.resolve(iterator.return?.()).then(() => done(error), done),
  })
  return stream
}

export const readableStatics = {
  from,

  /** @param {ReadableStream} web @param {object} [options] */
  fromWeb(web, options) {
    const reader = web.getReader()
    const stream = new Readable({
      ...options,
      read: () => void reader.read().then(({ done, value }) => stream.push(done ? null : value), error => stream.destroy(error)),
      /** @param {unknown} error @param {Callback} done */
      destroy: (error, done) => void reader.cancel(error).then(() => done(error), () => done(error)),
    })
    return stream
  },

  /** @param {any} stream */
  toWeb(stream) {
    const chunks = stream[Symbol.asyncIterator]()
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next()
        if (done) controller.close()
        else controller.enqueue(value)
      },
      cancel: () => void stream.destroy(),
    })
  },
}

export const writableStatics = {
  /** @param {WritableStream} web @param {object} [options] */
  fromWeb(web, options) {
    const writer = web.getWriter()
    return new Writable({
      ...options,
      /** @param {unknown} chunk @param {string} _ @param {Callback} done */
      write: (chunk, _, done) => void writer.write(chunk).then(() => done(), done),
      /** @param {Callback} done */
      final: done => void writer.close().then(() => done(), done),
      /** @param {unknown} error @param {Callback} done */
      destroy: (error, done) => void writer.abort(error).then(() => done(error), done),
    })
  },

  /** @param {any} stream */
  toWeb: stream =>
    new WritableStream({
      start: controller => void finished(stream, { readable: false }, (/** @type {unknown} */ error) => error && controller.error(error)),
      write: chunk => promised(done => stream.write(chunk, done)),
      close: () => promised(done => stream.end(done)),
      abort: reason => void stream.destroy(reason),
    }),
}

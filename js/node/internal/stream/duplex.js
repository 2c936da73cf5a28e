// Streams that are both readable and writable.
import { defineClass, notImplemented, initLifecycle } from './base.js'
import { Readable, initReadable } from './readable.js'
import { initWritable, writableMembers } from './writable.js'

/** @import { Callback } from './base.js' */

export const Duplex = defineClass('Duplex', Readable, (stream, given) => {
  const options = given ?? {}
  initReadable(stream, options)
  initWritable(stream, options)
  stream.allowHalfOpen = options.allowHalfOpen !== false
  if (options.readable === false) Object.assign(stream._readableState, { ended: true, endEmitted: true })
  if (options.writable === false) Object.assign(stream._writableState, { ended: true, finalCalled: true, finished: true })
  initLifecycle(stream, options)
}, writableMembers)

/** @this {any} @param {Callback} done */
function flushAndEnd(done) {
  /** @type {Callback} */
  const end = (error, rest) => {
    if (error) return done(error)
    if (rest !== undefined && rest !== null) this.push(rest)
    this.push(null)
    done()
  }
  if (this._flush) this._flush(end)
  else end()
}

export const Transform = defineClass('Transform', Duplex, (stream, options) => {
  Duplex.call(stream, options)
  if (options?.transform) stream._transform = options.transform
  if (options?.flush) stream._flush = options.flush
  const ownFinal = stream._final
  stream._final = ownFinal
    ? (/** @type {Callback} */ done) => ownFinal.call(stream, (/** @type {unknown} */ error) => (error ? done(error) : flushAndEnd.call(stream, done)))
    : flushAndEnd
}, {
  _transform() { throw notImplemented('_transform()') },

  /** @param {unknown} chunk @param {string} encoding @param {Callback} done */
  _write(chunk, encoding, done) {
    const before = this.readableLength
    this._transform(chunk, encoding, (/** @type {unknown} */ error, /** @type {unknown} */ value) => {
      if (error) return done(error)
      if (value !== undefined && value !== null) this.push(value)
      const hasRoom = this.readableLength === before || this.readableLength < this.readableHighWaterMark
      if (hasRoom || this.writableEnded || this._readableState.ended) done()
      else this._awaitingReader = done
    })
  },

  _read() {
    const done = this._awaitingReader
    this._awaitingReader = null
    done?.()
  },
})

export const PassThrough = defineClass('PassThrough', Transform, (stream, options) => Transform.call(stream, options), {
  /** @param {unknown} chunk @param {string} _ @param {Callback} done */
  _transform: (chunk, _, done) => done(null, chunk),
})

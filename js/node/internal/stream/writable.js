import { codec } from '../codecs.js'
import { coded } from '../errors.js'
import { Stream, bufferingOf, closeIfDone, defineClass, fail, fault, guarded, later, lifecycleMembers, notImplemented, initLifecycle, toBuffer } from './base.js'

/** @import { Callback, Members } from './base.js' */
/** @typedef {{ chunk: any, encoding: string, size: number, callback?: Callback }} Write */

/** @param {string} method */
const destroyed = method => fault('ERR_STREAM_DESTROYED', `Cannot call ${method} after a stream was destroyed`)

/** @param {any} stream @param {any} options */
export function initWritable(stream, options) {
  stream._writableState = {
    ...bufferingOf(options, 'writable'),
    decodeStrings: options.decodeStrings !== false,
    defaultEncoding: options.defaultEncoding ?? 'utf8',
    corked: 0, writing: false, needDrain: false, finalCalled: false, finished: false, onFinish: [],
    /** Passes the stream's error to every pending callback. */
    abandon() {
      for (const { callback } of this.buffer.splice(0)) callback?.(stream.errored ?? destroyed('write'))
      for (const callback of this.onFinish.splice(0)) callback(stream.errored ?? destroyed('end'))
    },
  }
}

/** Starts the queued writes, and finishes an ended stream after the last one. @param {any} stream */
function advance(stream) {
  const state = stream._writableState
  if (!stream._life.ready) return void stream._life.waiting.push(() => advance(stream))
  const isIdle = () => !state.writing && !stream.destroyed && !stream.errored
  while (isIdle() && !state.corked && state.buffer.length > 0) send(stream, state.buffer.splice(0, stream._writev ? Infinity : 1))
  if (!isIdle() || !state.ended || state.buffer.length > 0 || state.finalCalled) return
  state.finalCalled = true
  /** @type {Callback} */
  const done = error => (error ? fail(stream, error) : later(() => finish(stream)))
  guarded(done, () => (stream._final ? stream._final(done) : done()))
}

/** @param {any} stream */
function finish(stream) {
  const state = stream._writableState
  if (stream.destroyed || stream.errored || state.finished) return
  state.finished = true
  for (const callback of state.onFinish.splice(0)) callback(null)
  stream.emit('finish')
  closeIfDone(stream)
}

/** @param {any} stream @param {Write[]} writes */
function send(stream, writes) {
  const state = stream._writableState
  let [inCall, called] = [true, false]
  /** @param {unknown} error */
  function report(error) {
    if (!error && state.needDrain && state.length === 0 && !state.ended && !stream.destroyed) {
      state.needDrain = false
      stream.emit('drain')
    }
    for (const { callback } of writes) callback?.(error ?? null)
    if (!error) return advance(stream)
    state.abandon()
    fail(stream, error)
  }
  /** @type {Callback} */
  function done(error) {
    if (called) return fail(stream, fault('ERR_MULTIPLE_CALLBACK', 'Callback called multiple times'))
    called = true
    state.writing = false
    for (const { size } of writes) state.length -= size
    if (error) stream._life.errored ??= error
    if (inCall) later(() => report(error))
    else report(error)
  }
  state.writing = true
  if (writes.length > 1) stream._writev(writes.map(({ chunk, encoding }) => ({ chunk, encoding })), done)
  else stream._write(writes[0].chunk, writes[0].encoding, done)
  inCall = false
}

/** @type {Members} */
export const writableMembers = {
  get writable() { return !this.destroyed && !this.errored && !this._writableState.ended && !this._writableState.disowned },
  set writable(value) { if (this._writableState) this._writableState.disowned = !value },
  get writableEnded() { return this._writableState.ended },
  get writableFinished() { return this._writableState.finished },
  get writableAborted() { return (this.destroyed || Boolean(this.errored)) && !this._writableState.finished },
  get writableCorked() { return this._writableState.corked },
  get writableLength() { return this._writableState.length },
  get writableNeedDrain() { return this.writable && this._writableState.needDrain },
  get writableObjectMode() { return this._writableState.objectMode },
  get writableHighWaterMark() { return this._writableState.highWaterMark },

  /** @param {unknown} chunk @param {string} encoding @param {Callback} done */
  _write(chunk, encoding, done) {
    if (!this._writev) throw notImplemented('_write()')
    this._writev([{ chunk, encoding }], done)
  },

  /** @param {any} given @param {any} [encoding] @param {Callback} [callback] */
  write(given, encoding, callback) {
    const state = this._writableState
    if (typeof encoding === 'function') [encoding, callback] = [null, encoding]
    if (given === null) throw coded('ERR_STREAM_NULL_VALUES', 'May not write null values to stream')
    encoding ||= state.defaultEncoding
    const isKept = state.objectMode || (typeof given === 'string' && !state.decodeStrings)
    const chunk = isKept ? given : toBuffer(given, encoding)
    if (state.ended || this.destroyed) {
      const error = state.ended ? fault('ERR_STREAM_WRITE_AFTER_END', 'write after end') : destroyed('write')
      later(() => callback?.(error))
      fail(this, error)
      return false
    }
    const size = state.objectMode ? 1 : chunk.length
    state.length += size
    state.buffer.push({ chunk, encoding: isKept ? encoding : 'buffer', size, callback })
    advance(this)
    const hasRoom = state.length < state.highWaterMark || state.length === 0
    state.needDrain ||= !hasRoom
    return hasRoom && !this.errored && !this.destroyed
  },

  /** @param {any[]} args A last chunk and its encoding, a callback, or both. */
  end(...args) {
    const state = this._writableState
    const callback = args.find(arg => typeof arg === 'function')
    const [chunk, encoding] = args.filter(arg => typeof arg !== 'function')
    if (chunk !== undefined && chunk !== null) this.write(chunk, encoding)
    if (callback && state.finished) later(() => callback(fault('ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished')))
    else if (callback && (this.destroyed || this.errored)) later(() => callback(this.errored ?? destroyed('end')))
    else if (callback) state.onFinish.push(callback)
    Object.assign(state, { ended: true, corked: 0 })
    advance(this)
    return this
  },

  cork() { this._writableState.corked++ },

  uncork() {
    if (this._writableState.corked > 0) this._writableState.corked--
    advance(this)
  },

  /** @param {string} encoding */
  setDefaultEncoding(encoding) {
    codec(encoding)
    this._writableState.defaultEncoding = encoding
    return this
  },
}

export const Writable = defineClass('Writable', Stream, (stream, options) => {
  initWritable(stream, options ?? {})
  initLifecycle(stream, options ?? {})
}, writableMembers)
Object.defineProperties(Writable.prototype, Object.getOwnPropertyDescriptors(lifecycleMembers))

// A duplex inherits from `Readable` alone, and is a `Writable` all the same.
Object.defineProperty(Writable, Symbol.hasInstance, {
  /** @this {Function} @param {any} value */
  value(value) { return this === Writable ? Boolean(value?._writableState) : Function.prototype[Symbol.hasInstance].call(this, value) },
})

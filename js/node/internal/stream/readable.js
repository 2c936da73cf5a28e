import decoders from '../../string_decoder.js'
import { Buffer, Stream, bufferingOf, closeIfDone, defineClass, fail, fault, guarded, later, lifecycleMembers, notImplemented, initLifecycle, toBuffer, whenReady } from './base.js'
import { chunksOf } from './finished.js'

/** @import { Members } from './base.js' */

/** @param {any} stream @param {any} options */
export function initReadable(stream, options) {
  const flags = { endEmitted: false, reading: false, inRead: false, scheduled: false, hasNews: false, started: false, resumed: false, didRead: false }
  stream._readableState = { ...bufferingOf(options, 'readable'), ...flags, flowing: null, decoder: null, pipes: new Map(), blockers: new Set() }
  if (options.encoding) readableMembers.setEncoding.call(stream, options.encoding)
}

/** @param {any} stream */
const isStopped = stream => stream.destroyed || Boolean(stream.errored)

/** Asks `_read` for more, unless the previous call is still pending. @param {any} stream */
function request(stream) {
  const state = stream._readableState
  if (state.reading || state.ended || isStopped(stream) || !stream._life.ready) return
  state.reading = state.inRead = true
  guarded(error => fail(stream, error), () => stream._read(state.highWaterMark))
  state.inRead = false
}

/** All the effects of a state change run here, never synchronously inside the call that made the change. @param {any} stream */
function schedule(stream) {
  const state = stream._readableState
  if (state.scheduled) return
  state.scheduled = true
  later(() => whenReady(stream, () => {
    state.scheduled = false
    if (state.hasNews && !isStopped(stream) && !state.endEmitted && (state.length > 0 || state.ended)) {
      state.hasNews = false
      stream.emit('readable')
    }
    while (state.flowing && stream.read() !== null);
    if (state.started && state.length < state.highWaterMark) request(stream)
  }))
}

/** @param {any} stream */
function finish(stream) {
  const state = stream._readableState
  if (state.endEmitted || state.length > 0 || stream.errored || stream._life.closeEmitted) return
  state.endEmitted = true
  stream.emit('end')
  if (stream.allowHalfOpen === false && stream.writable) later(() => stream.end())
  closeIfDone(stream)
}

/** @param {any} state @param {number} size */
function take(state, size) {
  state.length -= size
  if (state.objectMode || state.buffer[0].length === size) return state.buffer.shift()
  const parts = []
  for (let left = size; left > 0; left -= parts.at(-1).length) {
    const part = state.buffer.shift()
    if (part.length > left) state.buffer.unshift(part.slice(left))
    parts.push(part.slice(0, left))
  }
  return state.decoder ? parts.join('') : Buffer.concat(parts)
}

/** @param {any} stream @param {any} chunk @param {'push' | 'unshift'} end */
function store(stream, chunk, end) {
  const state = stream._readableState
  const size = state.objectMode ? 1 : chunk.length
  if (size === 0 || isStopped(stream)) return
  if (state.flowing && state.length === 0 && !state.inRead && state.resumed && end === 'push') {
    state.didRead = true
    return void stream.emit('data', chunk)
  }
  state.buffer[end](chunk)
  state.length += size
  state.hasNews = true
}

/** A listener for `data` or `readable` starts the stream. @param {any} stream @param {string} name */
function listened(stream, name) {
  const state = stream._readableState
  if (name === 'data' && state.flowing !== false) stream.resume()
  if (name === 'readable') {
    Object.assign(state, { flowing: false, started: true, hasNews: true })
    schedule(stream)
  }
  return stream
}

/** @type {Members} */
export const readableMembers = {
  get readable() { return !isStopped(this) && !this._readableState.endEmitted && !this._readableState.disowned },
  set readable(value) { if (this._readableState) this._readableState.disowned = !value },
  get readableEnded() { return this._readableState.endEmitted },
  get readableAborted() { return isStopped(this) && !this._readableState.endEmitted },
  get readableDidRead() { return this._readableState.didRead },
  get readableFlowing() { return this._readableState.flowing },
  get readableLength() { return this._readableState.length },
  get readableObjectMode() { return this._readableState.objectMode },
  get readableHighWaterMark() { return this._readableState.highWaterMark },
  get readableEncoding() { return this._readableState.decoder?.encoding ?? null },

  _read() { throw notImplemented('_read()') },

  /** @param {any} chunk @param {string} [encoding] */
  push(chunk, encoding) {
    const state = this._readableState
    state.reading = false
    if (chunk === null) {
      const rest = state.decoder?.end()
      if (rest) store(this, rest, 'push')
      state.ended = state.hasNews = true
    } else if (state.ended) {
      fail(this, fault('ERR_STREAM_PUSH_AFTER_EOF', 'stream.push() after EOF'))
    } else if (state.objectMode || chunk !== undefined) {
      let data = chunk
      if (!state.objectMode) guarded(error => fail(this, error), () => (data = toBuffer(chunk, encoding)))
      if (!isStopped(this)) store(this, state.decoder ? state.decoder.write(data) : data, 'push')
    }
    schedule(this)
    return !state.ended && (state.length < state.highWaterMark || state.length === 0)
  },

  /** @param {any} chunk @param {string} [encoding] */
  unshift(chunk, encoding) {
    const { endEmitted, objectMode, decoder } = this._readableState
    if (chunk === null) return this.push(null)
    if (endEmitted) return fail(this, fault('ERR_STREAM_UNSHIFT_AFTER_END_EVENT', 'stream.unshift() after end event'))
    const data = objectMode ? chunk : toBuffer(chunk, encoding)
    store(this, decoder && !objectMode ? data.toString(decoder.encoding) : data, 'unshift')
    schedule(this)
  },

  /** @param {number} [size] */
  read(size) {
    const state = this._readableState
    state.started = true
    if (size !== undefined && size > state.highWaterMark) state.highWaterMark = size
    if (state.length === 0 || state.length - (state.objectMode ? 1 : (size ?? 0)) < state.highWaterMark) request(this)
    const whole = state.flowing ? (state.buffer[0]?.length ?? 0) : state.length
    let count = state.objectMode && size !== 0 ? 1 : (size ?? whole)
    if (count > state.length) count = state.ended ? state.length : 0
    const chunk = count > 0 && !isStopped(this) ? take(state, count) : null
    if (state.ended && state.length === 0) later(() => finish(this))
    if (chunk === null) return null
    state.didRead = true
    schedule(this)
    this.emit('data', chunk)
    return chunk
  },

  /** @param {string} encoding */
  setEncoding(encoding) {
    const state = this._readableState
    state.decoder = new decoders.StringDecoder(encoding)
    if (state.objectMode) return this
    const text = state.buffer.map((/** @type {unknown} */ chunk) => state.decoder.write(chunk)).join('') + (state.ended ? state.decoder.end() : '')
    Object.assign(state, { buffer: text ? [text] : [], length: text.length })
    return this
  },

  isPaused() { return this._readableState.flowing === false },

  pause() {
    const wasPaused = this.isPaused()
    this._readableState.flowing = this._readableState.resumed = false
    if (!wasPaused) this.emit('pause')
    return this
  },

  resume() {
    const state = this._readableState
    if (state.flowing || this.listenerCount('readable') > 0) return this
    state.flowing = true
    later(() => {
      state.resumed = true
      this.emit('resume')
      schedule(this)
    })
    return this
  },

  /** @param {string} name @param {Function} listener */
  on(name, listener) {
    Stream.prototype.on.call(this, name, listener)
    return listened(this, name)
  },
  /** @param {string} name @param {Function} listener */
  once(name, listener) {
    Stream.prototype.once.call(this, name, listener)
    return listened(this, name)
  },
  /** @param {string} name @param {Function} listener */
  addListener(name, listener) { return this.on(name, listener) },

  /** @param {string} name @param {Function} listener */
  removeListener(name, listener) {
    Stream.prototype.removeListener.call(this, name, listener)
    if (name === 'readable' && this.listenerCount('readable') === 0) {
      this._readableState.flowing = null
      if (this.listenerCount('data') > 0) this.resume()
    }
    return this
  },
  /** @param {string} name @param {Function} listener */
  off(name, listener) { return this.removeListener(name, listener) },

  /** @param {any} target */
  pipe(target, { end = true } = {}) {
    const { pipes, blockers, endEmitted } = this._readableState
    const block = () => blockers.add(target) && this.pause()
    const unblock = () => blockers.delete(target) && blockers.size === 0 && this.listenerCount('data') > 0 && this.resume()
    const write = (/** @type {unknown} */ chunk) => target.write(chunk) === false && block()
    // The standard streams of a process stay open.
    const close = () => (end && target.fd !== 1 && target.fd !== 2 ? target.end() : unpipe())
    const unpipe = () => this.unpipe(target)
    pipes.set(target, () => {
      this.off('data', write).off('end', close)
      target.off('drain', unblock).off('close', unpipe).off('finish', unpipe).emit('unpipe', this)
      unblock()
    })
    target.on('drain', unblock).on('close', unpipe).on('finish', unpipe).emit('pipe', this)
    this.on('data', write).once('end', close)
    if (endEmitted) later(close)
    if (target.writableNeedDrain) block()
    else this.resume()
    return target
  },

  /** @param {unknown} [only] */
  unpipe(only) {
    const { pipes } = this._readableState
    for (const [target, undo] of pipes) {
      if (only && target !== only) continue
      pipes.delete(target)
      if (pipes.size === 0) this.pause()
      undo()
    }
    return this
  },

  toArray() { return Reflect.get(Array, 'fromAsync')(this) },
  iterator({ destroyOnReturn = true } = {}) { return chunksOf(this, destroyOnReturn) },
  [Symbol.asyncIterator]() { return chunksOf(this, true) },
}

export const Readable = defineClass('Readable', Stream, (stream, options) => {
  initReadable(stream, options ?? {})
  initLifecycle(stream, options ?? {})
}, readableMembers)
Object.defineProperties(Readable.prototype, Object.getOwnPropertyDescriptors(lifecycleMembers))

// What all streams share: how they are built, fail and close.
import buffer from '../../buffer.js'
import EventEmitter from '../../events.js'
import { toBytes } from '../codecs.js'
import { aborted, coded, wrongType } from '../errors.js'

/** @typedef {Record<string | symbol, any> & ThisType<any>} Members */
/** @typedef {(error?: any, value?: any) => void} Callback */

export const { Buffer } = buffer

/** @param {() => unknown} task */
export const later = task => void Promise.resolve().then(task)

/** Turns a call with a callback into a promise. @param {(done: Callback) => void} start @returns {Promise<any>} */
export const promised = start => new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))))

/** @param {string} code @param {string} message */
export const fault = (code, message) => coded(code, message, Error)

/** @param {string} method */
export const notImplemented = method => fault('ERR_METHOD_NOT_IMPLEMENTED', `The ${method} method is not implemented`)

/** @param {unknown} chunk @param {string} [encoding] */
export function toBuffer(chunk, encoding) {
  if (Buffer.isBuffer(chunk)) return chunk
  if (typeof chunk !== 'string' && !ArrayBuffer.isView(chunk)) throw wrongType('chunk', 'a string, a Buffer or a typed array', chunk)
  const bytes = toBytes(chunk, encoding)
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
}

/**
 * A class that also works without `new`, and as `Parent.call(this)`, which packages older than `class` rely on.
 * @param {string} name @param {any} Parent @param {(stream: any, ...args: any[]) => void} init @param {Members} members
 * @returns {any}
 */
export function defineClass(name, Parent, init, members) {
  /** @this {any} @param {unknown[]} args */
  function Class(...args) {
    const self = Object.prototype.isPrototypeOf.call(Class.prototype, this ?? 0) ? this : Object.create(Class.prototype)
    init(self, ...args)
    return self
  }
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members))
  Object.setPrototypeOf(Class.prototype, Parent.prototype)
  return Object.setPrototypeOf(Object.defineProperty(Class, 'name', { value: name }), Parent)
}

export const defaultHighWaterMarks = { bytes: 64 * 1024, objects: 16 }

/** @param {any} options @param {'readable' | 'writable'} side */
export function bufferingOf(options, side) {
  const objectMode = Boolean(options.objectMode || options[`${side}ObjectMode`])
  const mark = options.highWaterMark ?? options[`${side}HighWaterMark`] ?? defaultHighWaterMarks[objectMode ? 'objects' : 'bytes']
  if (!Number.isInteger(mark) || mark < 0) throw coded('ERR_INVALID_ARG_VALUE', `The highWaterMark ${mark} is not a count`)
  return { objectMode, highWaterMark: mark, length: 0, buffer: [], ended: false }
}

/** @param {any} signal @param {any} stream */
export function addAbortSignal(signal, stream) {
  const abort = () => stream.destroy(aborted(signal))
  if (signal.aborted) abort()
  else signal.addEventListener('abort', abort)
  return stream.once('close', () => signal.removeEventListener('abort', abort))
}

/** Call it last: the signal may destroy the stream at once. @param {any} stream @param {any} options */
export function initLifecycle(stream, options) {
  for (const name of ['read', 'write', 'writev', 'final', 'destroy', 'construct']) {
    if (typeof options[name] === 'function') stream[`_${name}`] = options[name]
  }
  const life = { ready: !stream._construct, autoDestroy: options.autoDestroy !== false, emitClose: options.emitClose !== false }
  stream._life = { ...life, destroyed: false, closed: false, errored: null, errorEmitted: false, closeEmitted: false, waiting: [] }
  /** @type {Callback} */
  const constructed = error => later(() => {
    if (error && stream.destroyed) stream._life.errored ??= error
    else if (error) fail(stream, error)
    stream._life.ready = true
    for (const task of stream._life.waiting.splice(0)) task()
  })
  if (!life.ready) later(() => guarded(constructed, () => stream._construct(constructed)))
  if (options.signal) addAbortSignal(options.signal, stream)
}

/** Runs `task` now, or once `_construct` has called back. @param {any} stream @param {() => void} task */
export const whenReady = (stream, task) => void (stream._life.ready ? task() : stream._life.waiting.push(task))

/** @param {Callback} onError @param {() => void} action */
export function guarded(onError, action) {
  try {
    action()
  } catch (error) {
    onError(error)
  }
}

/** @param {any} stream */
function emitError(stream) {
  if (!stream.errored || stream._life.errorEmitted) return
  stream._life.errorEmitted = true
  stream.emit('error', stream.errored)
}

/** @param {any} stream @param {unknown} error */
export function fail(stream, error) {
  if (stream._life.autoDestroy || stream.destroyed) return void stream.destroy(error)
  stream._life.errored ??= error
  later(() => emitError(stream))
}

/** @param {any} stream */
export function closeIfDone(stream) {
  const isDone = stream._readableState?.endEmitted !== false && stream._writableState?.finished !== false
  if (isDone && stream._life.autoDestroy) stream.destroy()
}

/** @type {Members} */
export const lifecycleMembers = {
  get destroyed() { return this._life?.destroyed ?? false },
  set destroyed(value) { if (this._life) this._life.destroyed = value },
  get closed() { return this._life.closed },
  get errored() { return this._life.errored },

  /** @param {unknown} error @param {Callback} done */
  _destroy: (error, done) => done(error),

  /** @param {unknown} [error] */
  destroy(error) {
    const life = this._life
    if (life.destroyed) return this
    life.destroyed = true
    life.errored ??= error || null
    if (this._writableState) later(() => this._writableState.abandon())
    /** @type {Callback} */
    const done = reported => {
      if (life.closed) return
      life.closed = true
      life.errored ??= reported || null
      if (reported) later(() => emitError(this))
      later(() => {
        life.closeEmitted = true
        if (life.emitClose) this.emit('close')
      })
    }
    whenReady(this, () => guarded(done, () => this._destroy(error || life.errored, done)))
    return this
  },
}

/** The base of all streams, and by itself an emitter of `data` and `end`. */
export const Stream = defineClass('Stream', EventEmitter, () => {}, {
  /** @param {any} target */
  pipe(target, { end = true } = {}) {
    this.on('data', (/** @type {unknown} */ chunk) => target.write(chunk) === false && this.pause?.())
    target.on('drain', () => this.resume?.())
    if (end) this.once('end', () => target.end?.())
    target.emit('pipe', this)
    return target
  },
})

// Files as streams.
import { setImmediate } from '../../globals/timers.js'
import streams from '../stream.js'
import { coded, unsupported } from './errors.js'
import { toOptions } from './fs-core.js'
import * as files from './fs-files.js'
import { Buffer, defineClass, guarded } from './stream/base.js'

/** @import { Callback, Members } from './stream/base.js' */

const { Readable, Writable } = streams

/** @param {any} stream @param {unknown} path @param {any} options @param {string} flags */
function describe(stream, path, options, flags) {
  if (options.fs) throw unsupported('The fs option of a file stream')
  const { fd, mode, start, flush } = options
  Object.assign(stream, { path: fd ? undefined : path, fd: fd?.fd ?? fd ?? null, flags: options.flags ?? flags, mode, start, flush })
  stream._handle = typeof fd === 'object' ? fd : null
  return { ...options, autoDestroy: options.autoClose !== false }
}

/** @type {Members} */
const fileMembers = {
  get pending() { return this.fd === null },

  /** @param {Callback} done */
  _construct(done) {
    if (this.fd !== null) return done()
    this.fd = files.open(this.path, this.flags, this.mode)
    done()
    this.emit('open', this.fd)
    this.emit('ready')
  },

  /** @param {unknown} error @param {Callback} done */
  _destroy(error, done) {
    if (this.flush && this.fd !== null) files.fsync(this.fd)
    if (this._handle) this._handle.close()
    else if (this.fd > 2) files.close(this.fd)
    this.fd = null
    done(error)
  },

  /** @param {Callback} [callback] */
  close(callback) {
    if (callback) streams.finished(this, callback)
    if (this._writableState) this.end().once('finish', () => this.destroy())
    else this.destroy()
  },
}

/** @param {Members} members */
const withFile = members => Object.defineProperties(members, Object.getOwnPropertyDescriptors(fileMembers))

export const ReadStream = defineClass('ReadStream', Readable, (stream, path, given) => {
  const options = toOptions(given)
  if (options.start > options.end) throw coded('ERR_OUT_OF_RANGE', 'The "start" must not be past the "end"', RangeError)
  Object.assign(stream, { end: options.end ?? Infinity, bytesRead: 0 })
  Readable.call(stream, describe(stream, path, options, 'r'))
}, withFile({
  /** @param {number} size */
  _read(size) {
    // One event loop turn for each chunk, so that a long file does not block other plugins.
    setImmediate(() => guarded(error => this.destroy(error), () => {
      if (this.destroyed) return
      const position = (this.start ?? 0) + this.bytesRead
      const chunk = Buffer.alloc(Math.min(size, this.end + 1 - position))
      const count = files.read(this.fd, chunk, 0, chunk.length, this.start === undefined ? null : position)
      this.bytesRead += count
      this.push(count > 0 ? chunk.subarray(0, count) : null)
    }))
  },
}))

export const WriteStream = defineClass('WriteStream', Writable, (stream, path, given) => {
  const options = toOptions(given)
  stream.bytesWritten = 0
  Writable.call(stream, { ...describe(stream, path, options, 'w'), defaultEncoding: options.encoding })
}, withFile({
  /** @param {Uint8Array} chunk @param {string} _ @param {Callback} done */
  _write(chunk, _, done) {
    try {
      this.bytesWritten += files.write(this.fd, chunk, 0, chunk.length, this.start === undefined ? null : this.start + this.bytesWritten)
    } catch (error) {
      return done(error)
    }
    done()
  },
}))

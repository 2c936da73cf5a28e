// gzip, deflate and Brotli work chunk by chunk. zstd works on the whole input, so its streams give their output at the end.
import native from 'qdsh:native'
import { anyToBytes, toBytes } from './internal/codecs.js'
import { coded, unsupported, wrongType } from './internal/errors.js'
import { Buffer, defineClass } from './internal/stream/base.js'
import { Transform } from './internal/stream/duplex.js'

/** @import { Callback } from './internal/stream/base.js' */
/** @typedef {(input: Uint8Array, flush: boolean, last: boolean) => Uint8Array} Coder */

const MAX_OUTPUT = 256 << 20
const DEFAULT_LEVEL = 6
const NOTHING = new Uint8Array()
const constants = {
  Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4, Z_BLOCK: 5,
  Z_OK: 0, Z_STREAM_END: 1, Z_NEED_DICT: 2, Z_ERRNO: -1, Z_STREAM_ERROR: -2, Z_DATA_ERROR: -3, Z_MEM_ERROR: -4, Z_BUF_ERROR: -5,
  Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1, Z_DEFAULT_STRATEGY: 0, Z_DEFAULT_LEVEL: -1,
  Z_MIN_WINDOWBITS: 8, Z_MAX_WINDOWBITS: 15, Z_DEFAULT_WINDOWBITS: 15, Z_MIN_CHUNK: 64, Z_DEFAULT_CHUNK: 16384, Z_DEFAULT_MEMLEVEL: 8,
  BROTLI_OPERATION_PROCESS: 0, BROTLI_OPERATION_FLUSH: 1, BROTLI_OPERATION_FINISH: 2,
  BROTLI_PARAM_MODE: 0, BROTLI_PARAM_QUALITY: 1, BROTLI_PARAM_LGWIN: 2, BROTLI_PARAM_SIZE_HINT: 5, BROTLI_MODE_GENERIC: 0, BROTLI_MODE_TEXT: 1,
  BROTLI_MIN_QUALITY: 0, BROTLI_MAX_QUALITY: 11, BROTLI_DEFAULT_QUALITY: 11, BROTLI_DEFAULT_WINDOW: 22,
  ZSTD_e_continue: 0, ZSTD_e_flush: 1, ZSTD_e_end: 2, ZSTD_c_compressionLevel: 100,
}
const { Z_NO_FLUSH, Z_FULL_FLUSH, Z_FINISH } = constants

/** Holds the input back until `start` can make a coder for it. @param {(held: Uint8Array, last: boolean) => Coder | false} start @returns {Coder} */
function holding(start) {
  /** @type {Coder | false} */
  let coder = false
  let [held, length] = [new Uint8Array(), 0]
  return (input, flush, last) => {
    if (coder) return coder(input, flush, last)
    if (length + input.length > held.length) held = new Uint8Array(held.buffer.transfer(2 * length + input.length))
    held.set(input, length)
    const all = held.subarray(0, (length += input.length))
    coder = start(all, last)
    return coder ? coder(all, flush, last) : new Uint8Array()
  }
}

/** @param {string} method @param {number} level @param {number} limit @returns {Coder} */
function nativeCoder(method, level, limit) {
  if (method === 'zstdCompress') return holding((_, last) => last && native.zstdCompress)
  if (method === 'zstdDecompress') return holding((_, last) => last && (input => native.zstdDecompress(input, limit)))
  if (method !== 'unzip') return native.zlibCoder(method, level < 0 ? DEFAULT_LEVEL : level, limit)
  return holding((held, last) => (last || held.length > 0) && nativeCoder(held[0] === 0x1f ? 'gunzip' : 'inflate', level, limit))
}

/** The mode and the size are only hints. @param {Record<number, number>} params */
function brotliQuality(params) {
  const { [constants.BROTLI_PARAM_QUALITY]: quality = constants.BROTLI_DEFAULT_QUALITY, [constants.BROTLI_PARAM_LGWIN]: window } = params
  if (window && window !== constants.BROTLI_DEFAULT_WINDOW) throw unsupported('Compressing with a BROTLI_PARAM_LGWIN other than 22')
  if (quality >= 0 && quality <= constants.BROTLI_MAX_QUALITY) return quality
  throw coded('ERR_OUT_OF_RANGE', 'The quality must be from 0 to 11', RangeError)
}

/** A function from input and a flush mode to output. @param {string} method @param {any} options */
function createCoder(method, { level = -1, maxOutputLength = MAX_OUTPUT, windowBits = 15, params = {}, dictionary, info }) {
  if (dictionary || info) throw unsupported(`The ${info ? 'info' : 'dictionary'} option of node:zlib`)
  if (!(level >= -1 && level <= 9)) throw coded('ERR_OUT_OF_RANGE', 'The "level" must be from -1 to 9', RangeError)
  const compresses = /^(gzip|deflate|brotliCompress)/.test(method)
  if (compresses && windowBits !== 15) throw unsupported('Compressing with a windowBits other than 15')
  const limit = Math.min(maxOutputLength, MAX_OUTPUT)
  const coder = nativeCoder(method, method === 'brotliCompress' ? brotliQuality(params) : level, limit)
  let hasEnded = false
  return (/** @type {Uint8Array} */ input, /** @type {number} */ mode) => {
    if (hasEnded) return Buffer.alloc(0)
    hasEnded = mode === Z_FINISH
    try {
      return Buffer.from(coder(input, !compresses || mode !== Z_NO_FLUSH, hasEnded).buffer)
    } catch (/** @type {any} */ error) {
      if (error.code === 'ENOMEM') throw coded('ERR_BUFFER_TOO_LARGE', `The output is larger than ${limit} bytes`, RangeError)
      const code = /incomplete|unexpected end/.test(error.message) ? 'Z_BUF_ERROR' : 'Z_DATA_ERROR'
      throw Object.assign(coded(code, error.message, Error), { errno: constants[code] })
    }
  }
}

/** zstd and Brotli number their flush modes in their own ways. zstd only ever ends. @param {string} method @param {any} options */
function lastMode(method, options) {
  const mode = options?.finishFlush
  const ends = method.startsWith('zstd') || (method.startsWith('brotli') && mode === constants.BROTLI_OPERATION_FINISH)
  return ends ? Z_FINISH : (mode ?? Z_FINISH)
}

/** An empty chunk that asks for a flush, so that it waits its turn among the writes. @type {WeakSet<object>} */
const flushes = new WeakSet()

/** @param {string} name @param {string} method */
const streamClass = (name, method) => defineClass(name, Transform, (stream, options) => {
  Transform.call(stream, { ...options, flush: undefined, encoding: undefined, objectMode: false })
  // `tar` drives a stream synchronously, through `_processChunk` and `_handle`.
  Object.assign(stream, { bytesWritten: 0, _options: options ?? {}, _handle: { close() {} } })
  stream.reset()
}, {
  reset() { this._processChunk = createCoder(method, this._options) },
  /** @param {Uint8Array} chunk @param {number} mode @param {Callback} done */
  _process(chunk, mode, done) {
    let output
    try {
      output = this._processChunk(chunk, mode)
    } catch (error) {
      return done(error)
    }
    this.bytesWritten += chunk.length
    if (output.length > 0) this.push(output)
    done()
  },
  /** @param {Uint8Array} chunk @param {string} _ @param {Callback} done */
  _transform(chunk, _, done) { this._process(chunk, flushes.has(chunk) ? Z_FULL_FLUSH : Math.min(this._options.flush ?? 0, Z_FULL_FLUSH), done) },
  /** @param {Callback} done */
  _flush(done) { this._process(NOTHING, lastMode(method, this._options), done) },
  /** @param {any[]} args An optional mode, and an optional callback. */
  flush(...args) {
    const [request, done] = [Buffer.alloc(0), args.find(arg => typeof arg === 'function')]
    flushes.add(request)
    if (!this.writableEnded) this.write(request, done)
    else if (done) queueMicrotask(done)
  },
  /** @param {Function} [done] */
  close(done) { (done ? this.once('close', done) : this).destroy() },
})

/** @type {Record<string, any>} */
const zlib = { constants, ...constants, crc32: (/** @type {unknown} */ data, start = 0) => native.crc32(toBytes(data), start) }
for (const method of ['gzip', 'gunzip', 'deflate', 'inflate', 'deflateRaw', 'inflateRaw', 'unzip', 'brotliCompress', 'brotliDecompress', 'zstdCompress', 'zstdDecompress']) {
  const name = method[0].toUpperCase() + method.slice(1)
  /** @param {unknown} data @param {any} [options] */
  const convert = (data, options) => createCoder(method, options ?? {})(anyToBytes(data), lastMode(method, options))
  zlib[name] = streamClass(name, method)
  zlib[`create${name}`] = (/** @type {unknown} */ options) => new zlib[name](options)
  zlib[`${method}Sync`] = convert
  zlib[method] = (/** @type {unknown} */ data, /** @type {any[]} */ ...rest) => {
    const callback = rest.pop()
    if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
    Promise.resolve().then(() => convert(data, rest[0])).then(output => callback(null, output), callback)
  }
}

export default zlib

import native from 'qdsh:native'
import { anyToBytes, codec, findCodec, toBytes } from './internal/codecs.js'
import { coded, wrongType } from './internal/errors.js'
import { lazyClass } from './internal/lazy.js'

/** Untyped, because `Buffer` overrides its methods with other signatures. @type {new (...args: any[]) => any} */
const Base = Uint8Array

/** @param {any} value @param {string} [encoding] */
const pattern = (value, encoding) => (typeof value === 'number' ? Uint8Array.of(value) : toBytes(value, encoding))

class Buffer extends Base {
  /** @param {any} value @param {any} [encodingOrOffset] @param {number} [length] @returns {any} */
  static from(value, encodingOrOffset, length) {
    if (typeof value === 'string') return new Buffer(toBytes(value, typeof encodingOrOffset === 'string' ? encodingOrOffset : null).buffer)
    if (value instanceof ArrayBuffer) return new Buffer(value, encodingOrOffset, length)
    if (value?.type === 'Buffer') return new Buffer(value.data)
    if (typeof value?.length === 'number') return new Buffer(value)
    throw wrongType('value', 'a string, a buffer or an array', value)
  }

  /** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
  static alloc(size, fill, encoding) {
    if (typeof size !== 'number') throw wrongType('size', 'a number', size)
    return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, 0, size, encoding)
  }

  /** @param {Uint8Array[]} list */
  static concat(list, length = list.reduce((sum, part) => sum + part.length, 0)) {
    const joined = new Buffer(length)
    let at = 0
    for (const part of list) {
      if (!(part instanceof Uint8Array)) throw wrongType('list', 'a list of buffers', part)
      at += Buffer.prototype.copy.call(part, joined, at)
    }
    return joined
  }

  /** @param {any} a @param {any} b */
  static compare(a, b) {
    for (let at = 0; at < a.length && at < b.length; at++) if (a[at] !== b[at]) return Math.sign(a[at] - b[at])
    return Math.sign(a.length - b.length)
  }

  /** @param {number} size */
  static allocUnsafe(size) { return Buffer.alloc(size) }
  /** @param {number} size */
  static allocUnsafeSlow(size) { return Buffer.alloc(size) }
  /** @param {unknown} value */
  static isBuffer(value) { return value instanceof Buffer }
  /** @param {string} name */
  static isEncoding(name) { return Boolean(findCodec(name)) }
  /** @param {any} value @param {string} [encoding] */
  static byteLength(value, encoding) { return value?.byteLength ?? toBytes(value, encoding).length }

  /** @param {string} [encoding] */
  toString(encoding, start = 0, end = this.length) { return codec(encoding).decode(this.subarray(Math.max(start, 0), Math.max(end, 0))) }
  [Symbol.for('nodejs.util.inspect.custom')]() {
    const pairs = codec('hex').decode(toBytes(this).subarray(0, 50)).replace(/..(?!$)/g, '$& ')
    return `<Buffer ${pairs}${this.length > 50 ? ` ... ${this.length - 50} more bytes` : ''}>`
  }

  toJSON() { return { type: 'Buffer', data: Array.from(toBytes(this)) } }
  /** @param {number} [start] @param {number} [end] */
  slice(start, end) { return this.subarray(start, end) }
  /** @param {Uint8Array} other */
  equals(other) { return Buffer.compare(this, other) === 0 }
  /** @param {Uint8Array} other */
  compare(other, start = 0, end = other.length, ownStart = 0, ownEnd = this.length) {
    return Buffer.compare(this.subarray(ownStart, ownEnd), other.subarray(start, end))
  }

  /** @param {any} target */
  copy(target, at = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + Math.max(target.length - at, 0)))
    if (part.length > 0) target.set(part, at)
    return part.length
  }

  /** @param {string} text @param {any[]} rest The offset, length and encoding, each optional. */
  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === 'string' ? rest.pop() : undefined
    const [offset = 0, length = this.length] = rest
    const bytes = toBytes(text, encoding)
    let count = Math.min(bytes.length, length, this.length - offset)
    if (codec(encoding) === codec('utf8')) while ((bytes[count] & 0xc0) === 0x80) count--
    this.set(bytes.subarray(0, count), offset)
    return count
  }

  /** @param {unknown} value @param {any[]} rest The start, end and encoding, each optional. */
  fill(value, ...rest) {
    const bytes = pattern(value, typeof rest.at(-1) === 'string' ? rest.pop() : undefined)
    const [start = 0, end = this.length] = rest
    if (bytes.length < 2) return super.fill(bytes[0], start, end)
    for (let at = start; at < end; at++) this[at] = bytes[(at - start) % bytes.length]
    return this
  }

  /** @param {unknown} value @param {any} [from] @param {string} [encoding] */
  indexOf(value, from, encoding) { return search(this, 1, value, from, encoding) }
  /** @param {unknown} value @param {any} [from] @param {string} [encoding] */
  lastIndexOf(value, from, encoding) { return search(this, -1, value, from, encoding) }
  /** @param {unknown} value @param {any} [from] @param {string} [encoding] */
  includes(value, from, encoding) { return this.indexOf(value, from, encoding) >= 0 }
}

/** @param {Buffer} buffer @param {1 | -1} step @param {unknown} value @param {any} from @param {string} [encoding] */
function search(buffer, step, value, from, encoding) {
  const needle = pattern(value, typeof from === 'string' ? from : encoding)
  const last = buffer.length - needle.length
  let at = typeof from !== 'number' ? (step > 0 ? 0 : last) : from < 0 ? from + buffer.length : from
  for (at = step > 0 ? Math.max(at, 0) : Math.min(at, last); at >= 0 && at <= last; at += step) {
    // The engine finds the first byte far faster than this loop would.
    if (needle.length > 0) at = Uint8Array.prototype[step > 0 ? 'indexOf' : 'lastIndexOf'].call(buffer, needle[0], at)
    if (at < 0) break
    if (needle.every((byte, index) => buffer[at + index] === byte)) return at
  }
  return -1
}

/** @param {Buffer} buffer @param {number} offset @param {number} size @returns {any} */
function viewAt(buffer, offset, size) {
  if (offset < 0 || offset + size > buffer.length) throw coded('ERR_OUT_OF_RANGE', `The offset ${offset} is out of range`, RangeError)
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size)
}

// readUInt32BE, writeDoubleLE and the like.
const NUMBERS = { Int8: 1, Uint8: 1, Int16: 2, Uint16: 2, Int32: 4, Uint32: 4, Float32: 4, Float64: 8, BigInt64: 8, BigUint64: 8 }
for (const [type, size] of Object.entries(NUMBERS)) {
  const name = type.replace('Float32', 'Float').replace('Float64', 'Double')
  for (const order of size === 1 ? [''] : ['LE', 'BE']) {
    for (const spelling of [name + order, name.replace('Uint', 'UInt') + order]) {
      Buffer.prototype[`read${spelling}`] = function (offset = 0) {
        return viewAt(this, offset, size)[`get${type}`](0, order === 'LE')
      }
      Buffer.prototype[`write${spelling}`] = function (/** @type {number | bigint} */ value, offset = 0) {
        viewAt(this, offset, size)[`set${type}`](0, value, order === 'LE')
        return offset + size
      }
    }
  }
}

// readUIntBE and the like, for integers of one to six bytes.
for (const kind of ['Int', 'UInt', 'Uint']) {
  const wrap = kind === 'Int' ? BigInt.asIntN : BigInt.asUintN
  for (const order of ['LE', 'BE']) {
    const shift = (/** @type {number} */ at, /** @type {number} */ size) => BigInt(8 * (order === 'LE' ? at : size - 1 - at))
    Buffer.prototype[`read${kind}${order}`] = function (/** @type {number} */ offset, /** @type {number} */ size) {
      return Number(wrap(8 * size, toBytes(viewAt(this, offset, size)).reduce((sum, byte, at) => sum | (BigInt(byte) << shift(at, size)), 0n)))
    }
    Buffer.prototype[`write${kind}${order}`] = function (/** @type {number} */ value, /** @type {number} */ offset, /** @type {number} */ size) {
      const bytes = toBytes(viewAt(this, offset, size))
      bytes.set(bytes.map((_, at) => Number((BigInt(Math.trunc(value)) >> shift(at, size)) & 0xffn)))
      return offset + size
    }
  }
}

const { atob, btoa } = /** @type {any} */ (globalThis)

// Packages that wrap `Buffer` copy its functions with `for in`.
for (const name of Object.getOwnPropertyNames(Buffer)) {
  if (typeof Reflect.get(Buffer, name) === 'function') Object.defineProperty(Buffer, name, { enumerable: true })
}

/** QuickJS's limits. */
const constants = { MAX_LENGTH: 2 ** 31 - 1, MAX_STRING_LENGTH: 2 ** 30 - 1 }

/** Older packages still call `Buffer(..)` or `new Buffer(..)`. @param {any} value @param {any[]} rest */
const legacy = (value, ...rest) => (typeof value === 'number' ? Buffer.alloc(value) : Buffer.from(value, ...rest))

/** @type {typeof Buffer} */
const Callable = new Proxy(Buffer, {
  apply: (_, __, [value, ...rest]) => legacy(value, ...rest),
  construct: (_, args, target) => (target === Callable ? legacy(args[0], ...args.slice(1)) : Reflect.construct(Buffer, args, target)),
})
// So that `bytes.constructor === Buffer`, while `subarray` and the like skip the proxy.
Object.defineProperty(Buffer.prototype, 'constructor', { value: Callable })
Object.defineProperty(Buffer, Symbol.species, { value: Buffer })

export default {
  Buffer: Callable, atob, btoa, constants, kMaxLength: constants.MAX_LENGTH, kStringMaxLength: constants.MAX_STRING_LENGTH,
  Blob: lazyClass('../globals/blob.js', 'Blob'),
  File: lazyClass('../globals/blob.js', 'File'),
  isUtf8: (/** @type {unknown} */ input) => native.isUtf8(anyToBytes(input)),
  isAscii: (/** @type {unknown} */ input) => anyToBytes(input).every(byte => byte < 0x80),
}

import native from 'qdsh:native'
import { crypto as webcrypto } from '../globals/crypto.js'
import { toBytes } from './internal/codecs.js'
import { coded, string, wrongType } from './internal/errors.js'
import { decoded } from './internal/fs-core.js'

/** In bytes. */
const BLOCK_SIZES = new Map(Object.entries({ md5: 64, sha1: 64, sha224: 64, sha256: 64, sha384: 128, sha512: 128 }))
const MAX_RANDOM_BYTES = 2 ** 31 - 1
const RANDOM_INT_RANGE = 2 ** 48

/** @param {string} given */
function toAlgorithm(given) {
  const name = string(given, 'algorithm').toLowerCase().replace(/^rsa-/, '').replace('-', '')
  if (BLOCK_SIZES.has(name)) return name
  throw coded('ERR_CRYPTO_INVALID_DIGEST', `The digest ${given} is not supported by qdsh; use ${[...BLOCK_SIZES.keys()].join(', ')}`)
}

/** @param {string} algorithm @param {Uint8Array[]} chunks */
function digest(algorithm, chunks) {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0))
  let offset = 0
  for (const chunk of chunks) {
    whole.set(chunk, offset)
    offset += chunk.length
  }
  return /** @type {Uint8Array} */ (native.digest(algorithm, whole))
}

class Hash {
  #finish
  /** @type {Uint8Array[] | undefined} */
  #chunks

  /** @param {(chunks: Uint8Array[]) => Uint8Array} finish @param {Uint8Array[]} chunks */
  constructor(finish, chunks = []) {
    this.#finish = finish
    this.#chunks = chunks
  }

  get #input() {
    if (!this.#chunks) throw coded('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called', Error)
    return this.#chunks
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#input.push(toBytes(data, encoding).slice())
    return this
  }

  copy() { return new Hash(this.#finish, [...this.#input]) }

  /** @param {string} [encoding] */
  digest(encoding) {
    const bytes = this.#finish(this.#input)
    this.#chunks = undefined
    return decoded(bytes, encoding)
  }
}

/** @param {string} name */
function createHash(name) {
  const algorithm = toAlgorithm(name)
  return new Hash(chunks => digest(algorithm, chunks))
}

/** RFC 2104. @param {string} name @param {unknown} key @param {{ encoding?: string }} [options] */
function createHmac(name, key, options) {
  const [algorithm, secret] = [toAlgorithm(name), toBytes(key, options?.encoding)]
  const block = new Uint8Array(Number(BLOCK_SIZES.get(algorithm)))
  block.set(secret.length > block.length ? digest(algorithm, [secret]) : secret)
  const [inner, outer] = [0x36, 0x5c].map(pad => block.map(byte => byte ^ pad))
  return new Hash(chunks => digest(algorithm, [outer, digest(algorithm, [inner, ...chunks])]))
}

/** Returns `value`, or hands it to a callback later. @template T @param {T} value @param {Function} [callback] */
const deliver = (value, callback) => (callback ? void Promise.resolve().then(() => callback(null, value)) : value)

/** @param {number} size @param {Function} [callback] */
function randomBytes(size, callback) {
  if (typeof size !== 'number') throw wrongType('size', 'a number', size)
  if (!(size >= 0 && size <= MAX_RANDOM_BYTES)) throw coded('ERR_OUT_OF_RANGE', `The size ${size} is out of range`, RangeError)
  return deliver(decoded(native.randomBytes(Math.floor(size))), callback)
}

/** @param {any} buffer @param {number} [size] */
function randomFillSync(buffer, offset = 0, size) {
  const [bytes, unit] = [toBytes(buffer instanceof ArrayBuffer ? new DataView(buffer) : buffer), buffer.BYTES_PER_ELEMENT ?? 1]
  bytes.set(randomBytes(size === undefined ? bytes.length - offset * unit : size * unit), offset * unit)
  return buffer
}

/** @param {any[]} args An optional minimum, an exclusive maximum, and an optional callback. */
function randomInt(...args) {
  const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined
  const [min, max] = args.length > 1 ? args : [0, args[0]]
  if (![min, max].every(Number.isSafeInteger)) throw coded('ERR_INVALID_ARG_TYPE', 'The bounds must be safe integers')
  const range = max - min
  if (range <= 0 || range >= RANDOM_INT_RANGE) throw coded('ERR_OUT_OF_RANGE', `The range from ${min} to ${max} is out of range`, RangeError)
  for (;;) {
    const drawn = native.randomBytes(6).reduce((number, byte) => number * 256 + byte, 0)
    // Reject values past the last whole multiple of the range, to avoid modulo bias.
    if (drawn < RANDOM_INT_RANGE - (RANDOM_INT_RANGE % range)) return deliver(min + (drawn % range), callback)
  }
}

/** @param {ArrayBufferView[]} views */
function timingSafeEqual(...views) {
  const [left, right] = views.map(view => {
    if (!ArrayBuffer.isView(view)) throw wrongType('buffer', 'a Buffer or a typed array', view)
    return toBytes(view)
  })
  if (left.length !== right.length) {
    throw coded('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError)
  }
  return left.reduce((difference, byte, index) => difference | (byte ^ right[index]), 0) === 0
}

export default {
  ...webcrypto, webcrypto, createHash, createHmac, randomBytes, randomFillSync, randomInt, timingSafeEqual,
  getHashes: () => [...BLOCK_SIZES.keys()],
  /** @param {string} name @param {unknown} data */
  hash: (name, data, encoding = 'hex') => createHash(name).update(data).digest(encoding),
}

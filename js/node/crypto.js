import native from 'qdsh:native'
import { crypto as webcrypto } from '../globals/crypto.js'
import { anyToBytes } from './internal/codecs.js'
import { BLOCK_SIZES, Hash, Hmac, bytesOf, createHash, createHmac } from './internal/crypto/hash.js'
import { coded, wrongType } from './internal/errors.js'
import { decoded } from './internal/fs-core.js'
import { lazyFunctions } from './internal/lazy.js'

const MAX_RANDOM_BYTES = 2 ** 31 - 1
const RANDOM_INT_RANGE = 2 ** 48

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
  const [bytes, unit] = [anyToBytes(buffer), buffer.BYTES_PER_ELEMENT ?? 1]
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
    if (typeof view === 'string') throw wrongType('buffer', 'a Buffer or a typed array', view)
    return anyToBytes(view)
  })
  if (left.length !== right.length) {
    throw coded('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError)
  }
  return left.reduce((difference, byte, index) => difference | (byte ^ right[index]), 0) === 0
}

/** @param {unknown} key @param {string} [encoding] */
function createSecretKey(key, encoding) {
  const bytes = bytesOf(key, encoding).slice()
  return { type: 'secret', symmetricKeySize: bytes.length, export: () => decoded(bytes.slice()) }
}

/** The form of `operation` that takes a callback last. @param {Function} operation */
const withCallback = operation => (/** @type {any[]} */ ...args) => {
  const callback = args.pop()
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
  deliver(operation(...args), callback)
}

const { pbkdf2Sync, hkdfSync } = lazyFunctions('internal/crypto/derive.js', 'pbkdf2Sync hkdfSync')
const { verify, ...verifiers } = lazyFunctions('internal/crypto/verify.js', 'verify createVerify createPublicKey')

export default {
  ...lazyFunctions('internal/crypto/cipher.js', 'createCipheriv createDecipheriv getCiphers'),
  ...verifiers, Hash, Hmac, createSecretKey, pbkdf2Sync, hkdfSync,
  pbkdf2: withCallback(pbkdf2Sync),
  hkdf: withCallback(hkdfSync),
  randomFill: withCallback(randomFillSync),
  /** @param {any[]} args */
  verify: (...args) => deliver(verify(...args), args[4]),
  ...webcrypto, webcrypto, createHash, createHmac, randomBytes, randomFillSync, randomInt, timingSafeEqual,
  getHashes: () => [...BLOCK_SIZES.keys()],
  /** @param {string} name @param {unknown} data */
  hash: (name, data, encoding = 'hex') => createHash(name).update(data).digest(encoding),
}

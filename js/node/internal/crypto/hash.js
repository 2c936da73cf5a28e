// Hashes and HMAC.
import native from 'qdsh:native'
import { anyToBytes, toBytes } from '../codecs.js'
import { coded, string } from '../errors.js'
import { decoded } from '../fs-core.js'

/** @import { Hasher } from 'qdsh:native' */
/** @import { Callback } from '../stream/base.js' */

/** In bytes. */
export const BLOCK_SIZES = new Map(Object.entries({ md5: 64, sha1: 64, sha224: 64, sha256: 64, sha384: 128, sha512: 128 }))

/** @param {string} given */
export function toAlgorithm(given) {
  const name = string(given, 'algorithm').toLowerCase().replace(/^rsa-/, '').replace('-', '')
  if (BLOCK_SIZES.has(name)) return name
  throw coded('ERR_CRYPTO_INVALID_DIGEST', `The digest ${given} is not supported by qdsh; use ${[...BLOCK_SIZES.keys()].join(', ')}`)
}

/** The bytes of a string, a buffer or a secret key. @param {any} data @param {string} [encoding] */
export const bytesOf = (data, encoding) => anyToBytes(data?.type === 'secret' ? data.export() : data, encoding)

/** @param {string} algorithm @param {Uint8Array[]} chunks */
function hashing(algorithm, ...chunks) {
  const hasher = native.hasher(algorithm)
  for (const chunk of chunks) hasher.update(chunk)
  return hasher
}

/** @type {any} */
let streams
const transformPrototype = () => (streams ??= native.load('node:stream')).Transform.prototype

/** Most hashes are never used as streams, so an object becomes a `Transform` only when one of its members is first read. */
const LazyTransform = Object.assign(function () {}, {
  prototype: new Proxy({}, {
    getPrototypeOf: transformPrototype,
    get(plain, name, object) {
      if (name in plain || name === 'then' || (typeof name === 'symbol' && name !== Symbol.asyncIterator)) return Reflect.get(plain, name)
      const prototype = transformPrototype()
      if (Object.hasOwn(object, '_transform') && !Object.hasOwn(object, '_readableState')) {
        Object.defineProperty(object, '_readableState', { writable: true, configurable: true })
        streams.Transform.call(object)
      }
      return Object.hasOwn(object, name) ? object[name] : Reflect.get(prototype, name, object)
    },
  }),
})

/** The base of objects that take their input by `update` or as a stream. */
export class Digester extends /** @type {new () => any} */ (/** @type {unknown} */ (LazyTransform)) {
  /** @param {unknown} chunk @param {string} _ @param {Callback} done */
  _transform = (chunk, _, done) => done(void this.update(chunk))
}

export class Hash extends Digester {
  /** @type {Hasher | undefined} */
  #hasher
  #finish
  /** What the stream ended with, which `digest` can still give. @type {Uint8Array | undefined} */
  #streamed

  /** @param {Hasher} hasher @param {(digest: Uint8Array) => Uint8Array} finish */
  constructor(hasher, finish = digest => digest) {
    super()
    this.#hasher = hasher
    this.#finish = finish
  }

  get #open() {
    if (!this.#hasher) throw coded('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called', Error)
    return this.#hasher
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#open.update(toBytes(data, encoding))
    return this
  }

  copy() { return new Hash(this.#open.copy(), this.#finish) }

  /** @param {string} [encoding] */
  digest(encoding) {
    const bytes = this.#streamed ?? this.#finish(this.#open.digest())
    this.#hasher = this.#streamed = undefined
    return decoded(bytes, encoding)
  }

  /** @param {Callback} done */
  _flush(done) { done(null, (this.#streamed = this.#finish(this.#open.digest()))) }
}

export class Hmac extends Hash {}

/** @param {string} name */
export const createHash = name => new Hash(hashing(toAlgorithm(name)))

/** RFC 2104. @param {string} name @param {unknown} key @param {{ encoding?: string }} [options] */
export function createHmac(name, key, options) {
  const [algorithm, secret] = [toAlgorithm(name), bytesOf(key, options?.encoding)]
  const block = new Uint8Array(Number(BLOCK_SIZES.get(algorithm)))
  block.set(secret.length > block.length ? hashing(algorithm, secret).digest() : secret)
  const [inner, outer] = [0x36, 0x5c].map(pad => block.map(byte => byte ^ pad))
  return new Hmac(hashing(algorithm, inner), digest => hashing(algorithm, outer, digest).digest())
}

// AES-GCM and ChaCha20-Poly1305. ring only seals whole messages, but both ciphers add a key stream to the text, and
// sealing zeros gives that stream. So `update` can answer at once, as it does in Node.
import native from 'qdsh:native'
import buffer from '../../buffer.js'
import crypto from '../../crypto.js'
import decoders from '../../string_decoder.js'
import { coded, unsupported } from '../errors.js'
import { Digester, bytesOf } from './hash.js'

/** @import { Callback } from '../stream/base.js' */

const { Buffer } = buffer
const [NONCE, TAG] = [12, 16]
/** @type {Map<string, number>} */
const KEY_LENGTHS = new Map(Object.entries({ 'aes-128-gcm': 16, 'aes-256-gcm': 32, 'chacha20-poly1305': 32 }))

/** @param {Uint8Array[]} chunks */
const joined = chunks => bytesOf(Buffer.concat(chunks))

class Cipher extends Digester {
  #seal
  #decrypts
  #tagLength
  /** @type {Uint8Array[] | undefined} */
  #plain = []
  /** @type {Uint8Array[]} */
  #associated = []
  #length = 0
  /** @type {Uint8Array} */
  #keyStream = new Uint8Array()
  /** @type {Uint8Array | undefined} */
  #tag
  /** @type {any} */
  #decoder

  /** @param {boolean} decrypts @param {string} given @param {unknown} secret @param {unknown} iv @param {{ authTagLength?: number }} [options] */
  constructor(decrypts, given, secret, iv, options) {
    super()
    const name = `${given}`.toLowerCase()
    if (!KEY_LENGTHS.has(name)) throw coded('ERR_CRYPTO_UNKNOWN_CIPHER', `The cipher ${given} is not supported by qdsh; use ${getCiphers().join(', ')}`, Error)
    const [key, nonce] = [bytesOf(secret).slice(), bytesOf(iv).slice()]
    if (key.length !== KEY_LENGTHS.get(name)) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError)
    if (nonce.length !== NONCE) throw unsupported(`An initialization vector that is not ${NONCE} bytes long`)
    this.#tagLength = options?.authTagLength ?? TAG
    if (![12, 13, 14, 15, TAG].includes(this.#tagLength)) throw unsupported(`An authTagLength of ${this.#tagLength}`)
    this.#decrypts = decrypts
    this.#seal = (/** @type {Uint8Array} */ data, /** @type {Uint8Array} */ associated = new Uint8Array()) => native.seal(name, key, nonce, associated, data)
  }

  get #open() {
    if (!this.#plain) throw coded('ERR_CRYPTO_INVALID_STATE', 'The cipher has ended', Error)
    return this.#plain
  }

  /** @param {unknown} data @param {{ encoding?: string }} [options] */
  setAAD(data, options) { return (this.#associated.push(bytesOf(data, options?.encoding).slice()), this) }
  /** These ciphers have no padding. */
  setAutoPadding() { return this }

  /** @param {unknown} tag @param {string} [encoding] */
  setAuthTag(tag, encoding) {
    const bytes = bytesOf(tag, encoding).slice()
    if (bytes.length !== this.#tagLength) throw coded('ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${bytes.length}`)
    this.#tag = bytes
    return this
  }

  getAuthTag() {
    if (this.#plain || !this.#tag) throw coded('ERR_CRYPTO_INVALID_STATE', 'The tag is known only after final()', Error)
    return Buffer.from(this.#tag)
  }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const [input, start] = [bytesOf(data, inputEncoding).slice(), this.#length]
    this.#length += input.length
    if (this.#length > this.#keyStream.length - TAG) this.#keyStream = this.#seal(new Uint8Array(start + this.#length))
    const output = input.map((byte, at) => byte ^ this.#keyStream[start + at])
    this.#open.push(this.#decrypts ? output : input)
    return this.#encoded('write', Buffer.from(output), outputEncoding)
  }

  /** @param {string} [encoding] */
  final(encoding) {
    const tag = this.#seal(joined(this.#open), joined(this.#associated)).slice(-TAG).subarray(0, this.#tagLength)
    this.#plain = undefined
    if (this.#decrypts && !(this.#tag && crypto.timingSafeEqual(tag, this.#tag))) throw new Error('Unsupported state or unable to authenticate data')
    this.#tag = tag
    return this.#encoded('end', Buffer.alloc(0), encoding)
  }

  /** @param {'write' | 'end'} step @param {Uint8Array} bytes @param {string} [encoding] */
  #encoded(step, bytes, encoding) {
    return !encoding || encoding === 'buffer' ? bytes : (this.#decoder ??= new decoders.StringDecoder(encoding))[step](bytes)
  }

  /** @param {unknown} chunk @param {string} _ @param {Callback} done */
  _transform = (chunk, _, done) => done(null, this.update(chunk))

  /** @param {Callback} done */
  _flush(done) {
    try {
      this.final()
    } catch (error) {
      return done(error)
    }
    done()
  }
}

/** @typedef {[name: string, key: unknown, iv: unknown, options?: { authTagLength?: number }]} Arguments */

export const getCiphers = () => [...KEY_LENGTHS.keys()]
/** @param {Arguments} args */
export const createCipheriv = (...args) => new Cipher(false, ...args)
/** @param {Arguments} args */
export const createDecipheriv = (...args) => new Cipher(true, ...args)

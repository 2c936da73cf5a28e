// AES-GCM and ChaCha20-Poly1305. ring only seals whole messages, but both ciphers add a key stream to the text, and
// sealing zeros gives that stream. So `update` can answer at once, as it does in Node.
import native from 'qdsh:native'
import buffer from '../../buffer.js'
import crypto from '../../crypto.js'
import { coded, unsupported } from '../errors.js'
import { CipherStream } from './cipher-stream.js'
import { bytesOf } from './hash.js'

const { Buffer } = buffer
const [NONCE, TAG] = [12, 16]

/** @param {Uint8Array[]} chunks */
const joined = chunks => bytesOf(Buffer.concat(chunks))

export class AeadCipher extends CipherStream {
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

  /** @param {boolean} decrypts @param {string} name @param {Uint8Array} key @param {Uint8Array} nonce @param {{ authTagLength?: number }} [options] */
  constructor(decrypts, name, key, nonce, options) {
    super()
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
    return this._encoded('write', Buffer.from(output), outputEncoding)
  }

  /** @param {string} [encoding] */
  final(encoding) {
    const tag = this.#seal(joined(this.#open), joined(this.#associated)).slice(-TAG).subarray(0, this.#tagLength)
    this.#plain = undefined
    if (this.#decrypts && !(this.#tag && crypto.timingSafeEqual(tag, this.#tag))) throw new Error('Unsupported state or unable to authenticate data')
    this.#tag = tag
    return this._encoded('end', Buffer.alloc(0), encoding)
  }
}

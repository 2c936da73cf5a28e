// AES in CBC and ECB mode, with PKCS #7 padding.
import native from 'qdsh:native'
import buffer from '../../buffer.js'
import { coded } from '../errors.js'
import { CipherStream } from './cipher-stream.js'
import { bytesOf } from './hash.js'

const { Buffer } = buffer
const BLOCK = 16

export class BlockCipher extends CipherStream {
  #decrypts
  #key
  /** In CBC, the last block of ciphertext so far. @type {Uint8Array | undefined} */
  #iv
  #pads = true
  /** The input that is not yet converted. @type {Uint8Array | undefined} */
  #held = new Uint8Array()

  /** @param {boolean} decrypts @param {string} name @param {Uint8Array} key @param {Uint8Array} iv */
  constructor(decrypts, name, key, iv) {
    super()
    const isChained = name.endsWith('cbc')
    if (iv.length !== (isChained ? BLOCK : 0)) throw coded('ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector')
    this.#decrypts = decrypts
    this.#key = key
    this.#iv = isChained ? iv : undefined
  }

  get #open() {
    if (!this.#held) throw coded('ERR_CRYPTO_INVALID_STATE', 'The cipher has ended', Error)
    return this.#held
  }

  setAutoPadding(pads = true) { return ((this.#pads = pads), this) }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const input = bytesOf(Buffer.concat([this.#open, bytesOf(data, inputEncoding)]))
    // The last block may hold the padding, which only `final` can remove.
    const kept = input.length % BLOCK || (this.#decrypts && this.#pads ? Math.min(BLOCK, input.length) : 0)
    this.#held = input.slice(input.length - kept)
    return this._encoded('write', this.#convert(input.subarray(0, input.length - kept)), outputEncoding)
  }

  /** @param {string} [encoding] */
  final(encoding) {
    const [held, unpads] = [this.#open, this.#pads && this.#decrypts]
    this.#held = undefined
    const missing = BLOCK - held.length
    const input = this.#pads && !this.#decrypts ? bytesOf(Buffer.concat([held, Buffer.alloc(missing, missing)])) : held
    if (input.length % BLOCK || (unpads && input.length === 0)) throw coded('ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH', 'The last block has the wrong length', Error)
    const output = this.#convert(input)
    return this._encoded('end', unpads ? unpadded(output) : output, encoding)
  }

  /** @param {Uint8Array} blocks @returns {Uint8Array} */
  #convert(blocks) {
    const output = native.aesBlocks(this.#decrypts, this.#key, this.#iv, blocks)
    if (this.#iv && blocks.length > 0) this.#iv = (this.#decrypts ? blocks : output).slice(-BLOCK)
    return Buffer.from(output.buffer)
  }
}

/** @param {Uint8Array} block */
function unpadded(block) {
  const count = block[BLOCK - 1]
  if (count >= 1 && count <= BLOCK && block.subarray(-count).every(byte => byte === count)) return block.subarray(0, -count)
  throw coded('ERR_OSSL_BAD_DECRYPT', 'The key is wrong, or the data is damaged', Error)
}

import native from 'qdsh:native'
import { coded, wrongType } from '../node/internal/errors.js'

export class TextEncoder {
  get encoding() { return 'utf-8' }

  encode(text = '') { return native.encodeUtf8(`${text}`) }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    const bytes = this.encode(text)
    let written = Math.min(bytes.length, target.length)
    // Back up to the start of a character.
    while ((bytes[written] & 0xc0) === 0x80) written--
    target.set(bytes.subarray(0, written))
    return { read: native.decodeUtf8(bytes.subarray(0, written)).length, written }
  }
}

export class TextDecoder {
  #next

  /** @param {string} [label] @param {TextDecoderOptions | null} [options] */
  constructor(label = 'utf-8', options) {
    this.encoding = native.encodingName(`${label}`)
    if (!this.encoding) throw coded('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`, RangeError)
    this.fatal = Boolean(options?.fatal)
    this.ignoreBOM = Boolean(options?.ignoreBOM)
    this.#next = native.decoder(this.encoding, this.fatal, this.ignoreBOM)
  }

  /** @param {ArrayBuffer | ArrayBufferView} input @param {TextDecodeOptions | null} [options] */
  decode(input = new ArrayBuffer(0), options) {
    const view = input instanceof ArrayBuffer ? new DataView(input) : input
    if (!ArrayBuffer.isView(view)) throw wrongType('input', 'an ArrayBuffer or a view of one', input)
    const text = this.#next(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), !options?.stream)
    if (text === undefined) throw coded('ERR_ENCODING_INVALID_ENCODED_DATA', `The data is not valid ${this.encoding}`)
    return text
  }
}

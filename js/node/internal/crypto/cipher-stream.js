// What all ciphers share: output as text, and use as a stream.
import decoders from '../../string_decoder.js'
import { Digester } from './hash.js'

/** @import { Callback } from '../stream/base.js' */

/** A subclass has `update` and `final`. */
export class CipherStream extends Digester {
  /** @type {any} */
  #decoder

  /** @param {'write' | 'end'} step @param {Uint8Array} bytes @param {string} [encoding] */
  _encoded(step, bytes, encoding) {
    return !encoding || encoding === 'buffer' ? bytes : (this.#decoder ??= new decoders.StringDecoder(encoding))[step](bytes)
  }

  /** @param {unknown} chunk @param {string} _ @param {Callback} done */
  _transform = (chunk, _, done) => done(null, this.update(chunk))

  /** @param {Callback} done */
  _flush(done) {
    let rest
    try {
      rest = this.final()
    } catch (error) {
      return done(error)
    }
    done(null, rest)
  }
}

// The encodings of `Buffer`.
import native from 'qdsh:native'
import { coded } from './errors.js'

/** @typedef {{ encode: (text: string) => Uint8Array, decode: (bytes: Uint8Array) => string }} Codec */

/** QuickJS has the base64 and hex methods that TypeScript's library lacks. @type {any} */
const Bytes = Uint8Array

/** @param {string} text */
const units = text => Uint16Array.from({ length: text.length }, (_, index) => text.charCodeAt(index))
/** @param {Uint8Array | Uint16Array} codes */
const characters = codes => Array.from(codes, code => String.fromCharCode(code)).join('')

/** Takes either alphabet, and skips what belongs to neither. @param {string} text */
function fromBase64(text) {
  const digits = text.split('=', 1)[0].replaceAll('-', '+').replaceAll('_', '/').replace(/[^A-Za-z\d+/]/g, '')
  return Bytes.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits)
}

/** @type {Record<string, Codec>} */
const CODECS = {
  utf8: { encode: native.encodeUtf8, decode: native.decodeUtf8 },
  latin1: { encode: text => new Uint8Array(units(text)), decode: characters },
  ascii: { encode: text => new Uint8Array(units(text)), decode: bytes => characters(new Uint8Array(bytes).map(byte => byte & 0x7f)) },
  utf16le: {
    encode: text => new Uint8Array(units(text).buffer),
    decode: bytes => characters(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
  },
  hex: {
    encode: text => Bytes.fromHex(text.slice(0, `${text}.`.search(/[^\da-f]/i) & ~1)),
    decode: bytes => Bytes.prototype.toHex.call(bytes),
  },
  base64: { encode: fromBase64, decode: bytes => Bytes.prototype.toBase64.call(bytes) },
  base64url: { encode: fromBase64, decode: bytes => Bytes.prototype.toBase64.call(bytes, { alphabet: 'base64url', omitPadding: true }) },
}
Object.setPrototypeOf(CODECS, null)
Object.assign(CODECS, { binary: CODECS.latin1, ucs2: CODECS.utf16le })

/** @param {string} name @returns {Codec | undefined} */
export const findCodec = name => CODECS[`${name}`.toLowerCase().replace('-', '')]

/** @param {string | null} [name] */
export function codec(name) {
  const found = findCodec(name || 'utf8')
  if (!found) throw coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`)
  return found
}

/** @param {unknown} data @param {string | null} [encoding] */
export function toBytes(data, encoding) {
  if (typeof data === 'string') return codec(encoding).encode(data)
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
  throw coded('ERR_INVALID_ARG_TYPE', `The data must be a string, a Buffer or a typed array, not ${typeof data}`)
}

/** For the functions that also take an `ArrayBuffer`. @param {unknown} data @param {string} [encoding] */
export const anyToBytes = (data, encoding) => (data instanceof ArrayBuffer ? new Uint8Array(data) : toBytes(data, encoding))

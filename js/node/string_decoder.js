import { codec, toBytes } from './internal/codecs.js'

/** @param {Uint8Array} bytes */
function unfinishedUtf8(bytes) {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const leadingOnes = Math.clz32(~bytes[bytes.length - back] << 24)
    if (leadingOnes !== 1) return leadingOnes > back && leadingOnes <= 4 ? back : 0
  }
  return 0
}

/** @param {Uint8Array} bytes */
function unfinishedUtf16(bytes) {
  const odd = bytes.length % 2
  const endsInHighSurrogate = (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8
  return endsInHighSurrogate ? odd + 2 : odd
}

/** How many bytes at the end have to wait for the next chunk. @type {Record<string, (bytes: Uint8Array) => number>} */
const UNFINISHED = { utf8: unfinishedUtf8, utf16le: unfinishedUtf16, base64: bytes => bytes.length % 3, base64url: bytes => bytes.length % 3 }

/** @type {Record<string, string>} */
const ALIASES = { binary: 'latin1', ucs2: 'utf16le' }

/** A function and not a class, since `iconv-lite` inherits by `StringDecoder.call(this)`. @this {any} @param {string | null} [encoding] */
function StringDecoder(encoding) {
  const name = (encoding || 'utf8').toLowerCase().replace('-', '')
  Object.assign(this, { _codec: codec(encoding), _held: new Uint8Array(), encoding: ALIASES[name] ?? name })
}

Object.assign(StringDecoder.prototype, {
  /** @this {any} @param {unknown} chunk */
  write(chunk) {
    if (typeof chunk === 'string') return chunk
    const fresh = toBytes(chunk)
    const bytes = new Uint8Array(this._held.length + fresh.length)
    bytes.set(this._held)
    bytes.set(fresh, this._held.length)
    const whole = bytes.length - (UNFINISHED[this.encoding]?.(bytes) ?? 0)
    this._held = bytes.slice(whole)
    return this._codec.decode(bytes.subarray(0, whole))
  },

  /** @this {any} @param {unknown} [chunk] */
  end(chunk = '') {
    const text = this.write(chunk) + this._codec.decode(this._held)
    this._held = new Uint8Array()
    return text
  },
})

export default { StringDecoder: /** @type {any} */ (StringDecoder) }

// Every form works on the whole input at once; a stream gives its output at its end.
import native from 'qdsh:native'
import { toBytes } from './internal/codecs.js'
import { coded, unsupported } from './internal/errors.js'
import { Buffer } from './internal/stream/base.js'
import { Transform } from './internal/stream/duplex.js'

/** @import { Callback } from './internal/stream/base.js' */

const MAX_OUTPUT = 256 << 20
const DEFAULT_LEVEL = 6

/** @param {string} method @param {unknown} data @param {any} options */
function convert(method, data, { level = -1, maxOutputLength = MAX_OUTPUT, dictionary, info } = {}) {
  if (dictionary || info) throw unsupported(`The ${info ? 'info' : 'dictionary'} option of node:zlib`)
  if (!(level >= -1 && level <= 9)) throw coded('ERR_OUT_OF_RANGE', 'The "level" must be from -1 to 9', RangeError)
  const input = data instanceof ArrayBuffer ? new Uint8Array(data) : toBytes(data)
  const limit = Math.min(maxOutputLength, MAX_OUTPUT)
  const chosen = method !== 'unzip' ? method : input[0] === 0x1f && input[1] === 0x8b ? 'gunzip' : 'inflate'
  let output
  try {
    output = native.zlib(chosen, input, level < 0 ? DEFAULT_LEVEL : level, limit + 1)
  } catch (/** @type {any} */ error) {
    throw coded('Z_DATA_ERROR', error.message, Error)
  }
  if (output.length > limit) throw coded('ERR_BUFFER_TOO_LARGE', `The output is larger than ${limit} bytes`, RangeError)
  return Buffer.from(output.buffer)
}

/** @param {string} method @param {unknown} options */
function createStream(method, options) {
  /** @type {Uint8Array[]} */
  const chunks = []
  return new Transform({
    /** @param {Uint8Array} chunk @param {string} _ @param {Callback} done */
    transform: (chunk, _, done) => done(void chunks.push(chunk)),
    /** @param {Callback} done */
    flush: done => done(null, convert(method, Buffer.concat(chunks), options)),
  })
}

/** @type {Record<string, any>} */
const zlib = { constants: { Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1 } }
for (const method of ['gzip', 'gunzip', 'deflate', 'inflate', 'deflateRaw', 'inflateRaw', 'unzip']) {
  zlib[`${method}Sync`] = convert.bind(null, method)
  zlib[`create${method[0].toUpperCase()}${method.slice(1)}`] = createStream.bind(null, method)
  zlib[method] = (/** @type {unknown} */ data, /** @type {any[]} */ ...rest) => {
    const callback = rest.pop()
    Promise.resolve().then(() => convert(method, data, rest[0])).then(output => callback(null, output), callback)
  }
}

export default zlib

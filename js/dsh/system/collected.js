// The collected output of a process. Rust holds it while the process runs.
import native from 'qdsh:native'
import { call, request } from '../../host/methods.js'
import { toBytes } from '../../node/internal/codecs.js'

/** @typedef {{ start: number, bytes: Uint8Array, spillPath: string | null }} Tail */

/** @param {number} byte */
const isContinuationByte = byte => (byte & 0xc0) === 0x80

/**
 * The length in bytes, not counting an incomplete UTF-8 character at the end.
 * @param {Uint8Array} bytes
 */
function completeLength(bytes) {
  const last = bytes.findLastIndex(byte => !isContinuationByte(byte))
  const needed = bytes[last] >= 0xf0 ? 4 : bytes[last] >= 0xe0 ? 3 : bytes[last] >= 0xc0 ? 2 : 1
  return last >= 0 && bytes.length - last < needed ? last : bytes.length
}

export class Collected {
  #handle
  /** @type {Tail | undefined} Set once the stream has ended. */
  #last

  /** @param {number} handle */
  constructor(handle) {
    this.#handle = handle
    this.filled = request('collected.fill', handle).then(() => {
      this.#last = this.#fetch(0)
      call('drop', handle)
    })
  }

  /** @type {(from: number) => Tail} */
  #fetch(from) {
    const tail = call('collected.read', [this.#handle, from])
    return { ...tail, bytes: toBytes(tail.bytes, 'base64') }
  }

  /** @param {number} from An offset in bytes: 0, or the `nextOffset` of an earlier read. */
  readFrom(from = 0) {
    const { start, bytes, spillPath } = this.#last ?? this.#fetch(from)
    const lossy = from < start
    const first = lossy ? Math.max(bytes.findIndex(byte => !isContinuationByte(byte)), 0) : from - start
    const end = this.#last ? bytes.length : completeLength(bytes)
    return { text: native.decodeOutput(bytes.subarray(first, end)), nextOffset: start + end, lossy, ...(spillPath && { spillPath }) }
  }
}

// `@deepseek-ai/dsh-output-retention`: keeps a bounded part of a long result, and counts what is left out.
import buffer from '../node/buffer.js'
import { count } from './internal/values.js'

const { Buffer } = buffer

/** @typedef {{ kind: 'none' | 'unknown' } | { kind: 'exact', count: number }} Omitted */

/** @type {(count: number) => Omitted} */
const omitted = count => (count > 0 ? { kind: 'exact', count } : { kind: 'none' })

export class ItemRetainer {
  /** @type {unknown[]} */
  #items = []
  #seen = 0
  #limit

  /** @param {{ maxItems: number }} strategy */
  constructor({ maxItems }) {
    this.#limit = count(maxItems, 'maxItems')
  }

  /** @param {unknown} item */
  push(item) {
    const kept = ++this.#seen <= this.#limit
    if (kept) this.#items.push(item)
    return { kept, truncated: !kept }
  }

  finish() {
    const [items, seen] = [this.#items, this.#seen]
    return { items, seen, kept: items.length, truncated: seen > items.length, omitted: omitted(seen - items.length) }
  }
}

/** Keeps the start of a text, its end, or both. */
export class TextRetainer {
  #head = Buffer.alloc(0)
  #tail = Buffer.alloc(0)
  #total = 0
  #headLimit
  #tailLimit

  /** @param {{ kind: 'head' | 'tail' | 'headTail', maxBytes?: number, headBytes?: number, tailBytes?: number }} strategy */
  constructor({ kind, maxBytes, headBytes, tailBytes }) {
    const limits = kind === 'head' ? [maxBytes, 0] : kind === 'tail' ? [0, maxBytes] : [headBytes, tailBytes]
    this.#headLimit = count(limits[0], 'a limit in bytes')
    this.#tailLimit = count(limits[1], 'a limit in bytes')
  }

  get #dropped() {
    return this.#total - this.#head.length - this.#tail.length
  }

  /** @param {string | Uint8Array} chunk */
  push(chunk) {
    const [bytes, before, room] = [Buffer.from(chunk), this.#dropped, this.#headLimit - this.#head.length]
    if (room > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, room)])
    const rest = Buffer.concat([this.#tail, bytes.subarray(room)])
    this.#tail = rest.subarray(Math.max(0, rest.length - this.#tailLimit))
    this.#total += bytes.length
    return { kept: this.#dropped === before, truncated: this.#dropped > 0 }
  }

  finish() {
    if (this.#dropped === 0) return { text: Buffer.concat([this.#head, this.#tail]).toString(), truncated: false, omittedBytes: omitted(0) }
    // A character that a cut splits is dropped: the decoder holds back its start, and 10xxxxxx marks its other bytes.
    const start = this.#tail.findIndex((/** @type {number} */ byte) => byte >> 6 !== 0b10)
    const text = new TextDecoder().decode(this.#head, { stream: true }) + (start < 0 ? '' : this.#tail.subarray(start).toString())
    return { text, truncated: true, omittedBytes: omitted(Math.max(this.#dropped, this.#total - Buffer.byteLength(text))) }
  }
}

/** @type {(omitted: Omitted, unit: string) => string} */
export const describeOmitted = (omitted, unit) =>
  omitted.kind === 'none' ? '' : `${omitted.kind === 'exact' ? omitted.count : 'Some'} more ${unit} are not shown.`

/** @type {(notice: { omitted: Omitted, unit: string }, advise: (notice: object) => string) => string} */
export const formatRetentionNotice = (notice, advise) => `${describeOmitted(notice.omitted, notice.unit)} ${advise(notice)}`.trim()

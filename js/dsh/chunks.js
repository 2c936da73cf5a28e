// `assistant/chunk` events. qdsh logs none: they are made from the deltas of a reply, or from its finished message.
import { call } from '../host/methods.js'

/** @import { Block } from './messages.js' */
/** @import { SessionEvent } from './session.js' */
/** @typedef {{ type: string, [key: string]: any }} Chunk */
/** @typedef {{ text?: string, reasoning?: string, retry?: object }} Piece Consecutive deltas of one kind, from Rust. */

/** A chunk's `seq` lies between those of the logged events around it, which therefore keep theirs. */
const SEQ_STEP = 2 ** -20

/**
 * The chunks of a block that arrived whole.
 * @param {Block} block
 * @param {number} index
 * @returns {Chunk[]}
 */
export function chunksOfBlock(block, index) {
  const delta = block.type === 'tool-call' ? { id: block.id, name: block.name, argumentsDelta: block.arguments } : { text: block.text }
  return [
    { type: 'block-start', index, blockType: block.type },
    { type: `${block.type}-delta`, index, ...delta },
    { type: 'block-end', index, block },
  ]
}

/**
 * Whether the event is a model's reply, and not a message that a plugin appended.
 * @param {SessionEvent} event
 */
export const isReply = event => event.type === 'assistant/message' && event.surfaceOp === 'append' && event.data.message.source.kind === 'model'

/** The chunks of one reply. */
export class ReplyChunks {
  #turn
  #step
  #count = 0
  /** @type {Block[]} What has been streamed. The last block is still open. */
  #blocks = []

  /** @param {{ turn: number, step: number }} step */
  constructor({ turn, step }) {
    this.#turn = turn
    this.#step = step
  }

  /**
   * @param {Piece[]} pieces
   * @param {number} nextSeq That of the next logged event.
   */
  stream(pieces, nextSeq) {
    return this.#events(pieces.flatMap(piece => this.#add(piece)), nextSeq, Date.now())
  }

  /**
   * The chunks that remain once the reply is logged.
   * @param {SessionEvent} reply
   */
  finish({ seq, time, data: { message, usage } }) {
    /** @type {Block[]} */
    const unstreamed = message.content.filter((/** @type {Block} */ { type }) => !this.#blocks.some(block => block.type === type))
    const chunks = [...this.#close(), ...unstreamed.flatMap((block, at) => chunksOfBlock(block, this.#blocks.length + at))]
    if (!message.source.interrupted) {
      const kind = message.source.truncated ? 'max-tokens' : unstreamed.some(block => block.type === 'tool-call') ? 'tool-calls' : 'stop'
      chunks.push({ type: 'usage', usage }, { type: 'finish', reason: { kind } })
    }
    return this.#events(chunks, seq, time)
  }

  /**
   * @param {Piece} piece
   * @returns {Chunk[]}
   */
  #add({ text, reasoning, retry }) {
    if (retry) {
      this.#blocks = []
      return [{ type: 'finish', reason: { kind: 'error', failure: retry } }]
    }
    const [type, more] = text === undefined ? ['reasoning', reasoning] : ['text', text]
    const chunks = []
    if (this.#blocks.at(-1)?.type !== type) {
      chunks.push(...this.#close(), { type: 'block-start', index: this.#blocks.length, blockType: type })
      this.#blocks.push({ type, text: '' })
    }
    const index = this.#blocks.length - 1
    this.#blocks[index].text += more
    return [...chunks, { type: `${type}-delta`, index, text: more }]
  }

  /** @returns {Chunk[]} */
  #close() {
    const index = this.#blocks.length - 1
    return index < 0 ? [] : [{ type: 'block-end', index, block: this.#blocks[index] }]
  }

  /** @type {(chunks: Chunk[], nextSeq: number, time: number) => SessionEvent[]} */
  #events(chunks, nextSeq, time) {
    const [turn, step] = [this.#turn, this.#step]
    return chunks.map(chunk => ({ type: 'assistant/chunk', seq: nextSeq - 1 + ++this.#count * SEQ_STEP, time, data: { turn, step, chunk } }))
  }
}

/** @type {Map<string | undefined, boolean>} */
const readers = new Map()

/**
 * Whether the code of a file gets chunks among a session's events. They shift the position of later events, so it does
 * only if it names them, and does not look events up by `seq`.
 * @param {string | undefined} module
 */
export function readsChunks(module) {
  let reads = readers.get(module)
  if (reads === undefined) {
    const source = module && !module.startsWith('qdsh:') && call('chunks.sourceIfNamed', module.replace(/\?[^\\/]*$/, ''))
    readers.set(module, (reads = Boolean(source) && !/events(\[|\.at\(|\.slice\()[^\])]*seq/i.test(source)))
  }
  return reads
}

// Assembles the chunks of a model's stream into the content blocks of its reply.

/** @import { Block } from './messages.js' */

export class BlockAssembler {
  /** @type {Map<number, Block>} */
  #blocks = new Map()
  /** @type {Record<string, number> | undefined} */
  usage
  /** @type {{ kind: string, failure?: { code: string, message: string } }} */
  finish = { kind: 'stop' }
  /** @type {object | undefined} What the provider asks to have back with this reply. */
  providerPayload

  /** @param {{ type: string, [key: string]: any }} chunk */
  push(chunk) {
    const { type, index } = chunk
    if (type === 'text-delta' || type === 'reasoning-delta') {
      this.#open(index, { type: type.replace('-delta', ''), text: '' }).text += chunk.text
    } else if (type === 'tool-call-delta') {
      const block = this.#open(index, { type: 'tool-call', id: '', name: '', arguments: '' })
      Object.assign(block, { id: chunk.id ?? block.id, name: chunk.name ?? block.name, arguments: block.arguments + (chunk.argumentsDelta ?? '') })
    } else if (type === 'block-end') {
      this.#blocks.set(index, chunk.block)
    } else if (type === 'usage') {
      this.usage = chunk.usage
    } else if (type === 'finish') {
      this.finish = chunk.reason
      this.providerPayload = chunk.providerPayload
    } else if (type !== 'block-start') {
      throw new TypeError(`a model stream has no chunk of type ${type}`)
    }
  }

  /**
   * @param {number} index
   * @param {Block} empty
   */
  #open(index, empty) {
    if (!this.#blocks.has(index)) this.#blocks.set(index, empty)
    return /** @type {Block} */ (this.#blocks.get(index))
  }

  blocks() {
    return [...this.#blocks.values()]
  }

  /** @param {{ kind: string }} source */
  message(source = { kind: 'plugin' }) {
    const { providerPayload } = this
    return { id: crypto.randomUUID(), role: 'assistant', content: this.blocks(), source: providerPayload ? { ...source, providerPayload } : source }
  }
}

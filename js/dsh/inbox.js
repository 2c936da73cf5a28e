// An agent's queued messages. Editing the queue does not start a turn.
import { call } from '../host/methods.js'
import { messageToRust } from './messages.js'

/** @import { Message } from './messages.js' */
/** @typedef {'next-turn' | 'next-step'} Target */

export class Inbox {
  #agent

  /** @param {number} agent */
  constructor(agent) {
    this.#agent = agent
  }

  /** @returns {Message[]} */
  get nextTurn() {
    return call('inbox.list', [this.#agent, 'next-turn'])
  }

  /** @returns {Message[]} */
  get nextStep() {
    return call('inbox.list', [this.#agent, 'next-step'])
  }

  get hasPending() {
    return this.nextTurn.length > 0 || this.nextStep.length > 0
  }

  /**
   * @param {Target} target
   * @param {number | null} index
   * @param {Message} message
   */
  #insert(target, index, message) {
    call('inbox.insert', { agent: this.#agent, target, index, message: messageToRust(message) })
  }

  /** @type {(target: Target, message: Message) => void} */
  append(target, message) {
    this.#insert(target, null, message)
  }

  /** @type {(target: Target, message: Message) => void} */
  prepend(target, message) {
    this.#insert(target, 0, message)
  }

  /** @param {string | undefined} id */
  remove(id) {
    return call('inbox.remove', [this.#agent, id]) !== null
  }

  /** @type {(id: string, message: Message) => boolean} */
  replace(id, message) {
    const place = call('inbox.remove', [this.#agent, id])
    if (place) this.#insert(place[0], place[1], message)
    return place !== null
  }

  /** @type {(target: Target, start: number, count: number, inserted?: Message[]) => Message[]} */
  splice(target, start, count, inserted = []) {
    const waiting = target === 'next-turn' ? this.nextTurn : this.nextStep
    const index = waiting.slice(0, start).length
    const removed = waiting.splice(start, count).filter(({ id }) => this.remove(id))
    inserted.forEach((message, offset) => this.#insert(target, index + offset, message))
    return removed
  }

  clear() {
    for (const { id } of [...this.nextStep, ...this.nextTurn]) this.remove(id)
  }
}

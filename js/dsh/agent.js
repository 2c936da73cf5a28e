// An agent as plugins see it. Each agent keeps the same object for as long as it lives.
import { call, request } from '../host/methods.js'
import { Inbox } from './inbox.js'
import { messageToRust } from './messages.js'
import { contextOf, whenReleased } from './scopes.js'
import { Session } from './session.js'

/** @import { Context } from '../cordis/context.js' */
/** @import { Message } from './messages.js' */

/** @type {Map<number, Agent>} */
const agents = new Map()

export class Agent {
  #handle
  #route
  /** @type {Context | undefined} */
  #ctx

  /** @param {number} handle */
  constructor(handle) {
    const { header, route } = call('agent.describe', handle)
    this.#handle = handle
    this.#route = route
    /** @type {string} */
    this.id = header.id
    this.session = new Session(handle, header)
    this.inbox = new Inbox(handle)
  }

  /**
   * The agent's handle in Rust, or `undefined` if the value is not an agent.
   * @param {unknown} agent
   */
  static handleOf(agent) {
    return typeof agent === 'object' && agent !== null && #handle in agent ? agent.#handle : undefined
  }

  /** Anything registered through this context applies only to this agent, and is removed when the agent ends. */
  get ctx() {
    return (this.#ctx ??= contextOf(this.#handle, { agent: this }))
  }

  get options() {
    return (this.#route = call('agent.route', this.#handle) ?? this.#route)
  }

  /** @returns {'idle' | 'running'} */
  get status() {
    return call('agent.status', this.#handle)
  }

  /** @type {(message: Message, target: import('./inbox.js').Target, wake?: boolean) => void} */
  send(message, target, wake = false) {
    call('agent.send', { agent: this.#handle, message: messageToRust(message), target, wake })
  }

  /** @param {Message} message Queued as a new turn. */
  followup(message) {
    this.send(message, 'next-turn', true)
  }

  /** @param {Message} message Added to the next step. An idle agent is woken. */
  steer(message) {
    this.send(message, 'next-step', true)
  }

  /** @param {Message} message Added to the next step. An idle agent is not woken. */
  inject(message) {
    this.send(message, 'next-step', false)
  }

  /** @type {(cause?: unknown, options?: { keepInbox?: boolean }) => void} */
  cancel(_cause, { keepInbox = false } = {}) {
    call('agent.cancel', [this.#handle, keepInbox])
  }

  /** Dispatches events for this agent. Only `agent/request`, which chooses the provider and model, is supported. */
  get dispatch() {
    /** @type {(name: string, payload: any, next: () => any) => Promise<unknown>} */
    const waterfall = async (name, { turn = 0, step = 0, signal }, next) => {
      if (name !== 'agent/request') throw new Error(`agent.dispatch.waterfall('${name}') is not supported by qdsh`)
      return request('hooks.chooseRoute', [this.#handle, { turn, step }, await next()], signal)
    }
    return { waterfall }
  }

  async whenIdle() {
    await request('agent.whenIdle', this.#handle)
  }
}

/** @param {number} handle */
export function agentOf(handle) {
  let agent = agents.get(handle)
  if (!agent) {
    agents.set(handle, (agent = new Agent(handle)))
    whenReleased(handle, () => agents.delete(handle))
  }
  return agent
}

/**
 * @param {string | undefined} id
 * @returns {Agent | undefined}
 */
export function liveAgent(id) {
  const handle = id && call('agents.get', id)
  return handle ? agentOf(handle) : undefined
}

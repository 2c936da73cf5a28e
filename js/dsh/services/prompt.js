// The `systemPrompt` service.
import native from 'qdsh:native'
import { callback } from '../../host/callbacks.js'
import { request } from '../../host/methods.js'
import { Agent, agentOf } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { CONTEXT_ORDERS, SECTION_ORDERS } from '../orders.js'
import { originOf, register } from '../registration.js'
import { stubMembers } from '../stubs.js'
import { assemblyFromRust, withSignal } from '../waterfalls.js'

/** @typedef {string | ((context: object) => unknown)} Text */
/** @typedef {{ name: string, order: number, text: Text, complete?: boolean }} Section */

/** @type {Record<string, string>} */
const RENAMED = { 'deployment:persona-prefix': 'deployment:persona' }

export default class SystemPrompt extends BuiltInService {
  /**
   * @param {string} name
   * @param {Text} text
   */
  #text(name, text) {
    if (typeof text !== 'function') return text
    return callback(originOf(this.ctx, `the prompt text "${name}"`), async (_, task) => {
      const agent = agentOf(task.agent)
      return String((await text(withSignal({ agent, scope: agent }, task))) ?? '')
    })
  }

  /** @param {Section} section */
  section({ name, order, text, complete }) {
    return register(this.ctx, 'systemPrompt.section', { name: RENAMED[name] ?? name, order, complete, text: this.#text(name, text) })
  }

  /** @param {Section} context */
  context({ name, order, text }) {
    return register(this.ctx, 'systemPrompt.context', { name, order, text: this.#text(name, text) })
  }

  /**
   * @param {string} name
   * @param {Text} value
   */
  variable(name, value) {
    if (!/^[a-z]\w*$/.test(name)) throw new TypeError(`a prompt variable starts with a small letter and has only letters, digits and _, unlike "${name}"`)
    return register(this.ctx, 'systemPrompt.variable', { name, text: this.#text(name, value) })
  }

  /** @param {string} name */
  getSectionOrder(name) {
    return SECTION_ORDERS[name]
  }

  /** @param {string} name */
  getContextOrder(name) {
    return CONTEXT_ORDERS[name]
  }

  suppressRuntimeContext() {
    return register(this.ctx, 'systemPrompt.suppressRuntimeContext')
  }

  /** @param {{ agent?: Agent, scope?: Agent, signal?: AbortSignal }} context */
  async assemble({ agent, scope, signal } = {}) {
    const handle = Agent.handleOf(agent ?? scope)
    if (!handle) throw new TypeError('systemPrompt.assemble() needs the agent whose prompt it is')
    const assemble = async () => assemblyFromRust(await request('systemPrompt.assemble', handle, signal))
    return native.load('qdsh:dsh/wrapped-prompt.js').beforeWrappers(agentOf(handle), assemble)
  }
}

stubMembers(SystemPrompt, 'systemPrompt', 'tools')

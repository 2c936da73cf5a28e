// The `agents` service.
import { call, request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { Agent, agentOf } from '../agent.js'
import { stubMembers } from '../stubs.js'
import { dataToRust } from '../session.js'

export default class Agents {
  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /**
   * The new agent ends when it is disposed, or when the plugin unloads.
   * @param {any} options
   */
  async create({ sessionId, meta = {}, seed = [], agentOptions, signal, setup } = {}) {
    const parent = Agent.handleOf(this.get(meta.parentSession)) ?? current.agent
    const events = seed.map((/** @type {any} */ { type, data }) => [type, dataToRust(type, data)])
    const params = { ...agentOptions, parent, sessionId, cwd: meta.cwd, preset: meta.agentPreset, seed: events }
    const [owner, handle] = await request('agents.create', params, signal)
    const agent = agentOf(handle)
    const end = this.ctx.effect(() => () => call('drop', owner))
    const dispose = async () => void (end(), await agent.whenIdle())
    try {
      ;(await setup?.(agent.ctx, agent))?.commit?.()
    } catch (error) {
      await dispose()
      throw error
    }
    return { agent, dispose }
  }

  /** @param {string} id */
  get(id) {
    const handle = call('agents.get', String(id))
    return handle ? agentOf(handle) : undefined
  }

  /** @returns {import('../agent.js').Agent[]} */
  list() {
    return call('agents.list').map(agentOf)
  }

  roots() {
    return this.list().filter(agent => !('parentSession' in agent.session.header))
  }

  /** The agent on whose behalf the code is running. */
  currentInitiator() {
    return current.agent ? agentOf(current.agent) : undefined
  }

  requireInitiator() {
    const agent = this.currentInitiator()
    if (!agent) throw new Error('this code is not running on behalf of an agent')
    return agent
  }

  /** @type {<T>(agent: Agent | undefined, operation: () => T) => T} */
  withInitiator(agent, operation) {
    const outer = current.agent
    current.agent = Agent.handleOf(agent)
    try {
      return operation()
    } finally {
      current.agent = outer
    }
  }

  /** @type {<T>(operation: () => T) => T} */
  withoutInitiator(operation) {
    return this.withInitiator(undefined, operation)
  }
}

stubMembers(Agents, 'agents', 'announce enter isOwnedBy register resume setFactory')

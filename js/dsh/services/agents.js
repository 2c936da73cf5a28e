// The `agents` service.
import { call, request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { Agent, agentOf, liveAgent } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'
import { seedToRust } from '../session.js'

/** @param {any} [options] */
const routeOptions = ({ provider, model, reasoningEffort, maxTokens } = {}) => ({ provider, model, reasoningEffort, maxTokens: maxTokens || undefined })

export default class Agents extends BuiltInService {
  /**
   * The new agent ends when it is disposed, or when the plugin unloads.
   * @param {any} options
   */
  async create({ sessionId, meta = {}, seed, agentOptions, signal, setup } = {}) {
    const parent = Agent.handleOf(this.get(meta.parentSession)) ?? current.agent
    const params = { parent, sessionId, cwd: meta.cwd, preset: meta.agentPreset, options: routeOptions(agentOptions), seed: seedToRust(seed) }
    return this.#own(await request('agents.create', params, signal), setup)
  }

  /**
   * Opens a stored session. The agent ends as one from `create` does.
   * @param {any} options
   */
  async resume({ resumeSessionId, agentOptions, signal, setup } = {}) {
    if (typeof resumeSessionId !== 'string') throw new TypeError('agents.resume() needs a `resumeSessionId`')
    const params = { id: resumeSessionId, initiator: current.agent, options: routeOptions(agentOptions) }
    return this.#own(await request('agents.resume', params, signal), setup)
  }

  /**
   * @param {[owner: number, handle: number]} started
   * @param {(ctx: Agent['ctx'], agent: Agent) => any} [setup]
   */
  async #own([owner, handle], setup) {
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
    return liveAgent(String(id))
  }

  /** @returns {import('../agent.js').Agent[]} */
  list() {
    return call('agents.list').map(agentOf)
  }

  /** @type {(id: string, owner: Agent) => boolean} */
  isOwnedBy(id, owner) {
    const header = this.get(id)?.session.header
    return header !== undefined && this.get(Reflect.get(header, 'parentSession')) === owner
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

stubMembers(Agents, 'agents', 'announce enter register setFactory')

// The `agentPresets` service.
import { call } from '../../host/methods.js'
import { paths } from '../../node/internal/path.js'
import { stubMembers } from '../stubs.js'
import { PRESET } from '../registration.js'

/** @typedef {{ agent?: import('../agent.js').Agent } | undefined} AgentContext */

export default class AgentPresets {
  /** @returns {{ id: string, origin: string, isDefault: boolean }[]} */
  #listings() {
    return call('agentPresets.list')
  }

  get defaultId() {
    return this.#listings().find(({ isDefault }) => isDefault)?.id
  }

  get roots() {
    return [{ path: call('agentPresets.home'), trust: 'user' }]
  }

  async list() {
    return this.#listings().map(({ origin, ...listing }) => ({
      ...listing,
      trust: origin === 'built in' ? 'system' : 'user',
      path: paths.isAbsolute(origin) ? paths.join(origin, 'agent.cordis.yml') : undefined,
    }))
  }

  async resolve(id = this.defaultId) {
    const preset = (await this.list()).find(listing => listing.id === id)
    if (!preset) throw new Error(`there is no preset "${id}"`)
    return preset
  }

  /**
   * The id of the preset that an agent runs under, or that a plugin belongs to.
   * @param {AgentContext} ctx
   */
  composedPreset(ctx) {
    return ctx?.agent?.session.header.agentPreset ?? (ctx && Reflect.get(ctx, PRESET))
  }

  /**
   * An agent's preset is fixed when the agent is created, so this only checks that `id` matches it.
   * @param {AgentContext} ctx
   * @param {string} [id]
   */
  async mount(ctx, id = this.composedPreset(ctx)) {
    const own = this.composedPreset(ctx)
    if (id !== own) throw new Error(`this agent has the preset "${own}"; for "${id}", give agents.create() meta.agentPreset`)
    return (await this.list()).find(listing => listing.id === id) ?? { id }
  }

  /** @type {(ctx: AgentContext, parent: AgentContext) => string | undefined} */
  composeFrom(ctx, parent) {
    const id = this.composedPreset(parent)
    if (id !== this.composedPreset(ctx)) throw new Error(`for the preset "${id}", give agents.create() meta.agentPreset`)
    return id
  }

  /** @type {(agent: import('../agent.js').Agent, name: string) => unknown} */
  serviceFor(agent, name) {
    return agent.ctx.get(name)
  }
}

stubMembers(AgentPresets, 'agentPresets', 'read copy remove recompose standingKeyFor')

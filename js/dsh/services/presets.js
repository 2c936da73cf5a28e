// The `agentPresets` service.

export default class AgentPresets {
  /**
   * The id of the preset that an agent runs under.
   * @param {{ agent?: import('../agent.js').Agent } | undefined} ctx The agent's context.
   */
  composedPreset(ctx) {
    return ctx?.agent?.session.header.agentPreset
  }
}

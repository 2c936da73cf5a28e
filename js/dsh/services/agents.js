// The `agents` service.
import { call } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { agentOf } from '../agent.js'

export default class Agents {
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
}

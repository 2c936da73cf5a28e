// The `agentDefaultModel` service.
import { call } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { scopeOf } from '../registration.js'

export default class AgentDefaultModel extends BuiltInService {
  currentSelection() {
    return call('llm.defaultRoute', scopeOf(this.ctx))
  }

  /** @param {{ provider: string, model: string, reasoningEffort?: string }} selection */
  async saveSelection({ provider, model, reasoningEffort }) {
    if (![provider, model].every(name => typeof name === 'string' && name)) throw new TypeError('agentDefaultModel.saveSelection() needs a provider and a model')
    call('settings.saveDefaultModel', [scopeOf(this.ctx), { provider, model, reasoningEffort }])
  }
}

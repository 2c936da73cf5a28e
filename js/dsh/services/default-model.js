// The `agentDefaultModel` service.
import { call } from '../../host/methods.js'
import { stubMembers } from '../stubs.js'
import { scopeOf } from '../registration.js'

export default class AgentDefaultModel {
  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  currentSelection() {
    return call('llm.defaultRoute', scopeOf(this.ctx))
  }
}

stubMembers(AgentDefaultModel, 'agentDefaultModel', 'saveSelection')

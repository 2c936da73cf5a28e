// The `agentDefaultModel` service.
import { call } from '../../host/methods.js'
import { lacks } from '../lacking.js'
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

lacks(AgentDefaultModel, 'agentDefaultModel', 'saveSelection')

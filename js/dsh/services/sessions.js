// The `sessions` service: the sessions of live agents.
import { stubMembers } from '../stubs.js'
import { Session } from '../session.js'
import Agents from './agents.js'

export default class Sessions {
  #agents

  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.#agents = new Agents(ctx)
  }

  /** @param {string} id */
  get(id) {
    return this.#agents.get(id)?.session
  }

  list() {
    return this.#agents.list().map(agent => agent.session)
  }

  /** @param {Session} session */
  async flush(session) {
    Session.flush(session)
    return true
  }
}

stubMembers(Sessions, 'sessions', 'announce create enter fork prepare')

// The `sessions` service: those of the agents that are alive.
import Agents from './agents.js'

export default class Sessions {
  #agents = new Agents()

  /** @param {string} id */
  get(id) {
    return this.#agents.get(id)?.session
  }

  list() {
    return this.#agents.list().map(agent => agent.session)
  }
}

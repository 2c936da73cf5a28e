// The `planMode` service. A change is recorded at once, so none is ever pending.
import { call } from '../../host/methods.js'
import { handleOf } from '../callers.js'

export default class PlanMode {
  /** @param {unknown} agent */
  get(agent) {
    return { active: call('planMode.get', handleOf(agent, 'planMode.get')) }
  }

  /** @type {(agent: unknown, active: boolean) => 'committed' | 'noop'} */
  set(agent, active) {
    if (this.get(agent).active === active) return 'noop'
    call('planMode.set', [handleOf(agent, 'planMode.set'), active])
    return 'committed'
  }
}

// The `goals` service.
import { call } from '../../host/methods.js'
import { handleOf } from '../callers.js'

/** @typedef {{ id: string, revision: number }} Ref */
/** @typedef {{ objective?: string, maxGoalRounds?: number }} Terms */

/**
 * @param {string} operation
 * @param {unknown} agent
 * @param {Ref | null} ref The change is refused unless this is the goal's current revision.
 * @param {object} [more]
 */
function apply(operation, agent, ref, more) {
  if (ref === undefined) throw new TypeError(`goals.${operation}() needs the goal's id and revision`)
  return call('goals.apply', [handleOf(agent, `goals.${operation}`), ref, { ...more, operation }]) ?? undefined
}

export default class Goals {
  /** @param {unknown} agent */
  get(agent) {
    return call('goals.get', handleOf(agent, 'goals.get')) ?? undefined
  }

  /** @type {(agent: unknown, terms: Terms) => unknown} */
  create = (agent, terms) => apply('create', agent, null, terms)
  /** @type {(agent: unknown) => unknown} */
  disarm = agent => apply('disarm', agent, null)
  /** @type {(agent: unknown, ref: Ref, terms: Terms) => unknown} */
  edit = (agent, ref, terms) => apply('edit', agent, ref, terms)
  /** @type {(agent: unknown, ref: Ref) => unknown} */
  pause = (agent, ref) => apply('pause', agent, ref)
  /** @type {(agent: unknown, ref: Ref) => unknown} */
  resume = (agent, ref) => apply('resume', agent, ref)
  /** @type {(agent: unknown, ref: Ref) => unknown} */
  complete = (agent, ref) => apply('complete', agent, ref)
  /** @type {(agent: unknown, ref: Ref, reason: { code: string, message: string }) => unknown} */
  block = (agent, ref, reason) => apply('block', agent, ref, { reason })

  /** @type {(agent: unknown, ref: Ref) => Ref} */
  clear(agent, ref) {
    apply('clear', agent, ref)
    return { id: ref.id, revision: ref.revision + 1 }
  }
}

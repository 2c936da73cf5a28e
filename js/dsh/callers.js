// Works out which agent or scope a service call applies to.
import { call } from '../host/methods.js'
import { current } from '../host/port.js'
import { Agent } from './agent.js'
import { SCOPE, hostOf, scopeOf } from './registration.js'

/** @import { Context } from '../cordis/context.js' */

/**
 * An error with a `code` that callers can match on.
 * @param {string} code
 * @param {string} message
 */
export const codedError = (code, message) => Object.assign(new Error(message), { code })

/**
 * An agent's handle in Rust. Throws unless the agent is live.
 * @param {any} agent An agent, its session or its id: dsh's releases differ.
 * @param {string} method
 * @returns {number}
 */
export function handleOf(agent, method) {
  const id = typeof agent === 'string' ? agent : agent?.id
  const handle = Agent.handleOf(agent) ?? (typeof id === 'string' && call('agents.get', id))
  if (!handle) throw new TypeError(`${method}() needs a live agent`)
  return handle
}

/**
 * The scope of an agent, or of a key from `agentPresets.standingKeyFor`.
 * @param {any} key
 * @returns {number | undefined}
 */
export const scopeOfKey = key => Agent.handleOf(key) ?? (Object.hasOwn(Object(key), SCOPE) ? key[SCOPE] : undefined)

/**
 * The scope to look things up in. A plugin outside any preset uses the current agent's scope, because the standard
 * rows belong to a preset and are not visible from the host scope.
 * @param {Context} ctx
 * @param {unknown} [agent]
 */
export const lookupScope = (ctx, agent) => scopeOfKey(agent) ?? (scopeOf(ctx) === hostOf(ctx) ? current.agent : undefined) ?? scopeOf(ctx)

/**
 * Like `handleOf`, but defaults to the current agent.
 * @param {unknown} agent
 * @param {string} method
 */
export const handleOrCurrent = (agent, method) => (agent === undefined && current.agent) || handleOf(agent, method)

// Which agent, or which scope, a call of a service is about.
import { call } from '../host/methods.js'
import { current } from '../host/port.js'
import { Agent } from './agent.js'
import { hostOf, scopeOf } from './registration.js'

/** @import { Context } from '../cordis/context.js' */

/**
 * An error that a caller can tell from others.
 * @param {string} code
 * @param {string} message
 */
export const refusal = (code, message) => Object.assign(new Error(message), { code })

/**
 * An agent's number in Rust.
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
 * The scope to look in. A plugin of the host sees that of the agent that it is serving, since the standard rows belong to a preset.
 * @param {Context} ctx
 * @param {unknown} [agent]
 */
export const viewOf = (ctx, agent) => Agent.handleOf(agent) ?? (scopeOf(ctx) === hostOf(ctx) ? current.agent : undefined) ?? scopeOf(ctx)

/**
 * Like `handleOf`, for a call that may leave its agent out: it is then the one being served.
 * @param {unknown} agent
 * @param {string} method
 */
export const handleOrCurrent = (agent, method) => (agent === undefined && current.agent) || handleOf(agent, method)

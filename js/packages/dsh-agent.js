// `@deepseek-ai/dsh-agent`, as plugins import it.
import { defined } from './internal/values.js'

/** @typedef {{ provider: string, model: string, reasoningEffort?: string }} Route */

/**
 * Sends an agent's requests to `selection.current`. A change applies from the next prompt, so that a step's prompt and
 * its request name the same model.
 * @param {any} agentCtx @param {{ current?: Route, assembled?: Route }} selection
 */
export function installModelSelection(agentCtx, selection) {
  /** @type {(assembly: unknown, context: unknown, next: () => Promise<any>) => Promise<unknown>} */
  async function nameInPrompt(_assembly, _context, next) {
    const [route, assembly] = [selection.current, await next()]
    selection.assembled = route
    return route ? { ...assembly, variables: { ...assembly.variables, provider: route.provider, model: route.model } } : assembly
  }
  /** @type {(step: unknown, next: () => Promise<object>) => Promise<unknown>} */
  async function redirect(_step, next) {
    const [config, route] = [await next(), selection.assembled]
    // Another model may not know the old one's effort.
    return route ? defined({ ...config, provider: route.provider, model: route.model, reasoningEffort: route.reasoningEffort }) : config
  }
  const listeners = [agentCtx.on('system-prompt/assemble', nameInPrompt), agentCtx.on('agent/request', redirect)]
  return () => listeners.forEach(remove => remove())
}

/** What `systemPrompt.assemble` takes. @param {object} agent @param {AbortSignal} [signal] */
export const assembleContextFor = (agent, signal) => defined({ agent, scope: agent, signal })

/** Emits events whose payload names an agent. @param {any} ctx @param {object} agent */
export function agentEvents(ctx, agent) {
  /** @type {(how: string) => (name: string, payload?: object, ...more: unknown[]) => any} */
  const sender = how => (name, payload, ...more) => ctx[how](name, { ...payload, agent }, ...more)
  return { emit: sender('emit'), serial: sender('serial'), waterfall: sender('waterfall') }
}

/** @type {(ctx: unknown, agent: object, name: string, payload?: object) => void} */
export const emitAgentEvent = (ctx, agent, name, payload) => agentEvents(ctx, agent).emit(name, payload)

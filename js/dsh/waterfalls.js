// A waterfall is a middleware-style hook: each listener wraps the rest by calling `next()`. For each one, this converts
// the arguments from Rust and the result back.
import native from 'qdsh:native'
import { Agent } from './agent.js'
import { definitions, findTool, render } from './definitions.js'
import { executionOf, resultToRust, resultFromRust } from './execution.js'
import { contentToRust, messageToRust } from './messages.js'
import { schemaToRust, schemaFromRust } from './schemas.js'

/** @import { Task } from '../host/callbacks.js' */

/**
 * @typedef {object} Waterfall
 * @property {(raw: any, agent: Agent, task: Task) => any[]} args The listener's arguments, without `next`.
 * @property {(args: any[], raw: any) => unknown} [fallback] What the last listener's `next()` resolves to. If unset, Rust is asked.
 * @property {(args: any[]) => unknown} [change] The arguments that the listener may have modified, sent to Rust by `next()`.
 * @property {(outcome: any) => unknown} [fromRust] Converts Rust's answer to the value of `next()`.
 * @property {(ask: () => Promise<any>) => unknown} [next] What `next()` returns, if not a promise.
 * @property {(result: any, args: any[]) => unknown} [toRust] Converts the listener's return value for Rust.
 */

/**
 * Adds a `signal` property, which is created only when it is read.
 * @param {object} payload
 * @param {Task} task
 */
export const withSignal = (payload, task) => Object.defineProperty(payload, 'signal', { get: () => task.signal, enumerable: true })

/** @param {any} assembly */
export const assemblyFromRust = assembly => ({ ...assembly, tools: assembly.tools.map(schemaFromRust) })

/**
 * @param {any} assembly
 * @param {any} [original] Supplies the fields that a listener written for a newer dsh omits.
 */
function assemblyToRust(assembly, original) {
  const { sections, contexts, tools, variables } = { ...original, ...assembly }
  return { sections, contexts, tools: tools.map(schemaToRust), variables }
}

/** @type {() => typeof import('./streams.js')} Few plugins need it, so it is loaded on first use. */
const streams = () => native.load('qdsh:dsh/streams.js')

/** @type {Record<string, Waterfall>} */
export const WATERFALLS = {
  'system-prompt/assemble': {
    args: (assembly, agent, task) => [assemblyFromRust(assembly), withSignal({ agent, scope: agent }, task)],
    fallback: ([assembly]) => assembly,
    change: ([assembly]) => assemblyToRust(assembly),
    fromRust: assemblyFromRust,
    toRust: (assembly, [original]) => assemblyToRust(assembly, original),
  },
  'agent/pre-step': {
    args: (raw, agent, task) => [withSignal({ agent, ...raw }, task)],
    fallback: ([{ messages }]) => ({ kind: 'enter', messages: [...messages] }),
    change: ([{ messages }]) => messages.map(messageToRust),
    toRust: ({ kind, messages }) => ({ kind, messages: messages?.map(messageToRust) }),
  },
  'agent/request': {
    args: ({ turn, step }, agent, task) => [withSignal({ agent, turn, step }, task)],
    fallback: (_, { route }) => route,
  },
  'llm/stream': {
    args: (raw, agent, task) => [streams().agentOptionsFromRust(raw, agent, task.signal)],
    next: ask => streams().chunksOf(ask),
    toRust: chunks => streams().replyOf(chunks),
  },
  'agent/request-error': {
    args: (raw, agent, task) => [withSignal({ agent, provider: agent.options.provider, ...raw }, task)],
    fallback: () => undefined,
    fromRust: retry => (retry ? { kind: 'retry' } : undefined),
    toRust: action => action?.kind === 'retry',
  },
  'approval/request': {
    args: (raw, agent, task) => [withSignal({ agent, ...raw }, task)],
  },
  'user-questions/request': {
    args: (raw, agent, task) => [withSignal({ agent, ...raw }, task)],
  },
  'tools/pre-execute': {
    args: (raw, _, task) => [executionOf(raw.call, task)],
    fallback: () => ({ kind: 'allow' }),
    toRust: ({ kind, reason }) => ({ kind, reason: kind === 'deny' ? String(reason ?? 'a plugin denied this call') : reason }),
  },
  'tools/execute': {
    args: (raw, _, task) => [executionOf(raw.call, task)],
    fromRust: resultFromRust,
    toRust: resultToRust,
  },
  'tools/post-execute': {
    args: (raw, _, task) => [executionOf(raw.call, task), resultFromRust(raw.result)],
    fallback: () => ({ kind: 'accept' }),
    fromRust: ({ blocked, content, contexts }) => ({
      ...(blocked ? { kind: 'block', feedback: content ?? [] } : { kind: 'accept', ...(content && { content }) }),
      ...(contexts.length > 0 && { additionalContexts: contexts }),
    }),
    toRust({ kind, content, value, feedback, additionalContexts = [] }, [exec]) {
      if (kind !== 'accept' && kind !== 'block') throw new TypeError(`a result is accepted or blocked, and this decision is ${kind}`)
      if (value !== undefined) content = render(definitions.get(findTool(Agent.handleOf(exec.agent) ?? 0, exec.name) ?? 0), exec.arguments, value)
      return { blocked: kind === 'block', content: contentToRust(kind === 'block' ? (feedback ?? []) : content), value, contexts: additionalContexts.map(messageToRust) }
    },
  },
}

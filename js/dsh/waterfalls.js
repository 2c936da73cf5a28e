// A waterfall is a middleware-style hook: each listener wraps the rest by calling `next()`. For each one, this converts
// the arguments from Rust and the result back.
import native from 'qdsh:native'
import { Agent } from './agent.js'
import { definitions, findTool, render } from './definitions.js'
import { executionOf, readResult, showResult } from './execution.js'
import { readContent, readMessage } from './messages.js'
import { readSchema, showSchema } from './schemas.js'

/** @import { Task } from '../host/callbacks.js' */

/**
 * @typedef {object} Waterfall
 * @property {(shown: any, agent: Agent, task: Task) => any[]} args The listener's arguments, without `next`.
 * @property {(args: any[], shown: any) => unknown} [fallback] What the last listener's `next()` resolves to. If unset, Rust is asked.
 * @property {(args: any[]) => unknown} [change] The arguments that the listener may have modified, sent to Rust by `next()`.
 * @property {(outcome: any) => unknown} [show] Converts Rust's answer to the value of `next()`.
 * @property {(ask: () => Promise<any>) => unknown} [next] What `next()` returns, if not a promise.
 * @property {(result: any, args: any[]) => unknown} [read] Converts the listener's return value for Rust.
 */

/**
 * Adds a `signal` property, which is created only when it is read.
 * @param {object} payload
 * @param {Task} task
 */
export const withSignal = (payload, task) => Object.defineProperty(payload, 'signal', { get: () => task.signal, enumerable: true })

/** @param {any} assembly */
export const showAssembly = assembly => ({ ...assembly, tools: assembly.tools.map(showSchema) })

/**
 * @param {any} assembly
 * @param {any} [original] Supplies the fields that a listener written for a newer dsh omits.
 */
function readAssembly(assembly, original) {
  const { sections, contexts, tools, variables } = { ...original, ...assembly }
  return { sections, contexts, tools: tools.map(readSchema), variables }
}

/** @type {() => typeof import('./streams.js')} Few plugins need it, so it is loaded on first use. */
const streams = () => native.load('qdsh:dsh/streams.js')

/** @type {Record<string, Waterfall>} */
export const WATERFALLS = {
  'system-prompt/assemble': {
    args: (assembly, agent, task) => [showAssembly(assembly), withSignal({ agent, scope: agent }, task)],
    fallback: ([assembly]) => assembly,
    change: ([assembly]) => readAssembly(assembly),
    show: showAssembly,
    read: (assembly, [original]) => readAssembly(assembly, original),
  },
  'agent/pre-step': {
    args: (shown, agent, task) => [withSignal({ agent, ...shown }, task)],
    fallback: ([{ messages }]) => ({ kind: 'enter', messages: [...messages] }),
    change: ([{ messages }]) => messages.map(readMessage),
    read: ({ kind, messages }) => ({ kind, messages: messages?.map(readMessage) }),
  },
  'agent/request': {
    args: ({ turn, step }, agent, task) => [withSignal({ agent, turn, step }, task)],
    fallback: (_, { route }) => route,
  },
  'llm/stream': {
    args: (shown, agent, task) => [streams().showAgentOptions(shown, agent, task.signal)],
    next: ask => streams().chunksOf(ask),
    read: chunks => streams().replyOf(chunks),
  },
  'agent/request-error': {
    args: (shown, agent, task) => [withSignal({ agent, provider: agent.options.provider, ...shown }, task)],
    fallback: () => undefined,
    show: retry => (retry ? { kind: 'retry' } : undefined),
    read: action => action?.kind === 'retry',
  },
  'approval/request': {
    args: (shown, agent, task) => [withSignal({ agent, ...shown }, task)],
  },
  'user-questions/request': {
    args: (shown, agent, task) => [withSignal({ agent, ...shown }, task)],
  },
  'tools/pre-execute': {
    args: (shown, _, task) => [executionOf(shown.call, task)],
    fallback: () => ({ kind: 'allow' }),
    read: ({ kind, reason }) => ({ kind, reason: kind === 'deny' ? String(reason ?? 'a plugin denied this call') : reason }),
  },
  'tools/execute': {
    args: (shown, _, task) => [executionOf(shown.call, task)],
    show: showResult,
    read: readResult,
  },
  'tools/post-execute': {
    args: (shown, _, task) => [executionOf(shown.call, task), showResult(shown.result)],
    fallback: () => ({ kind: 'accept' }),
    show: ({ blocked, content, contexts }) => ({
      ...(blocked ? { kind: 'block', feedback: content ?? [] } : { kind: 'accept', ...(content && { content }) }),
      ...(contexts.length > 0 && { additionalContexts: contexts }),
    }),
    read({ kind, content, value, feedback, additionalContexts = [] }, [exec]) {
      if (kind !== 'accept' && kind !== 'block') throw new TypeError(`a result is accepted or blocked, and this decision is ${kind}`)
      if (value !== undefined) content = render(definitions.get(findTool(Agent.handleOf(exec.agent) ?? 0, exec.name) ?? 0), exec.arguments, value)
      return { blocked: kind === 'block', content: readContent(kind === 'block' ? (feedback ?? []) : content), value, contexts: additionalContexts.map(readMessage) }
    },
  },
}

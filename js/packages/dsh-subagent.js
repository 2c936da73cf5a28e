// `@deepseek-ai/dsh-subagent`: what a plugin needs to describe, start and read a child agent.
import { snapshotJsonValue } from './dsh-util-values.js'
import { HarnessError, NamedError } from './internal/errors.js'
import { count, defined } from './internal/values.js'

export * from './internal/subagent-runs.js'
export { brand as SubagentRunId } from './internal/values.js'

/** @import { Event } from './internal/values.js' */

export const SUBAGENT_DESCRIPTOR_VERSION = 2
export const STRUCTURED_OUTPUT_TOOL = 'structured_output'

export class SubagentError extends HarnessError {}

export class SubagentDepthError extends NamedError {
  /** @param {number} attemptedDepth @param {number} maxDepth */
  constructor(attemptedDepth, maxDepth) {
    super(`a subagent at depth ${attemptedDepth} is past the limit of ${maxDepth}`)
    this.attemptedDepth = attemptedDepth
    this.maxDepth = maxDepth
  }
}

/** The data of the `subagent/descriptor` event that starts a child's log. @param {Record<string, unknown>} child */
export function snapshotSubagentDescriptor({ mode, provider, label, agentProvider, agentModel, agentReasoningEffort, persona, toolFilter }) {
  const resumedWith = mode === 'continuable' ? { agentProvider, agentModel, agentReasoningEffort, persona, toolFilter } : {}
  const descriptor = snapshotJsonValue(defined({ version: SUBAGENT_DESCRIPTOR_VERSION, mode, provider, label, ...resumedWith }))
  if (!descriptor) throw new TypeError('a subagent descriptor must be plain JSON')
  return descriptor
}

/** A child's descriptor. Undefined if it has none, or one of an unknown version. @param {readonly Event[]} events */
export function foldSubagentDescriptor(events) {
  const descriptor = events.find(({ type }) => type === 'subagent/descriptor')?.data
  if (![2, 3].includes(descriptor?.version)) return undefined
  if (!['one-shot', 'continuable'].includes(descriptor.mode) || typeof descriptor.provider !== 'string') {
    throw new TypeError('the stored subagent descriptor lacks its mode or its provider')
  }
  return { ...descriptor }
}

/** A child's first events: the inherited ones, and then its descriptor. @type {(id: string, seed: Event[] | undefined, descriptor: object) => Event[]} */
export function seedDescriptorTurn(_id, seed = [], descriptor) {
  const added = [...(seed.length > 0 ? [{ type: 'session/end-seed', data: {} }] : []), { type: 'subagent/descriptor', data: descriptor }]
  return [...seed, ...added.map((event, index) => ({ ...event, seq: seed.length + index, time: Date.now() }))]
}

/** @param {any} agent */
export const delegationDepthOf = agent => Math.max(agent.session.header.delegationDepth ?? 0, count(agent.options.subagentDepth ?? 0, 'subagentDepth'))

/** @param {unknown} maxDepth */
export const assertSubagentMaxDepth = (maxDepth = 0) => void count(maxDepth, 'maxDepth')

/** @param {unknown} parent */
export function resolveChildDepth(parent, maxDepth = Infinity) {
  const depth = delegationDepthOf(parent) + 1
  if (depth > maxDepth) throw new SubagentDepthError(depth, maxDepth)
  return depth
}

/** The parent's options, with the model that it last used. @param {any} parent */
export function parentAgentOptionsForDelegation({ options, session }) {
  const { provider, model, reasoningEffort } = session.requestHeader()?.config ?? options
  return defined({ ...options, provider, model, reasoningEffort })
}

/** @type {(parent: any, requested: object | undefined, subagentDepth: number) => object} */
export function resolveChildAgentOptions(parent, requested, subagentDepth) {
  const { provider, model, maxTokens } = parentAgentOptionsForDelegation(parent)
  return defined({ provider, model, maxTokens, ...requested, subagentDepth })
}

/** The `meta` for `agents.create`. @type {(parent: any, delegationDepth: number, seedLength?: number) => object} */
export function childSessionMeta({ ctx, session: { header } }, delegationDepth, seedLength) {
  const agentPreset = ctx.get('agentPresets').composedPreset(ctx)
  return defined({ cwd: header.cwd, agentPreset, parentSession: header.id, origin: 'subagent', delegationDepth, seedLength: seedLength || undefined })
}

/** Collects a child's answer: its last message that has content, or else the text that it had begun. */
export class AssistantOutputFold {
  /** @type {object[] | undefined} */
  #content
  #text = ''

  /** @param {Event} event */
  push(event) {
    if (event.type === 'assistant/chunk' && event.data.chunk.type === 'text-delta') this.pushText(event.data.chunk.text)
    if (event.type === 'assistant/message' && event.data.message.content.length > 0) this.#content = event.data.message.content
  }

  /** @param {string} text */
  pushText(text) {
    this.#text += text
  }

  collect() {
    return this.#content ?? (this.#text ? [{ type: 'text', text: this.#text }] : undefined)
  }
}

/** @param {readonly Event[]} events */
export function finalAssistantOutput(events) {
  const output = new AssistantOutputFold()
  events.forEach(event => output.push(event))
  return output.collect()
}

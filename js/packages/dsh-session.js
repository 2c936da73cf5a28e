// `@deepseek-ai/dsh-session`: ids, and functions over the events of a session.
import { callConfigEquals } from './dsh-llm.js'
import { deepEqualJson, deepFreeze } from './dsh-util-values.js'
import { HarnessError } from './internal/errors.js'
import { count, defined, latest } from './internal/values.js'

export { isJsonValue, snapshotJsonValue } from './dsh-util-values.js'
export { brand as SessionId } from './internal/values.js'

/** @import { Event } from './internal/values.js' */

export const SESSION_FORMAT_VERSION = 0
export const TOOL_NOT_STARTED = 'TOOL_NOT_STARTED'
export const TOOL_OUTCOME_UNKNOWN = 'TOOL_OUTCOME_UNKNOWN'

/** The types that dsh's logs may hold. Plugins add their own, though qdsh stores an event of any type. */
export const KNOWN_SESSION_EVENT_TYPES = new Set(
  Object.entries({
    agent: 'inbox/spliced',
    'agent-preset': 'selected',
    approval: 'asked decided policy',
    assistant: 'chunk message',
    command: 'run done',
    compaction: 'start prune summary end',
    feedback: 'record',
    goal: 'change',
    hook: 'invoked result',
    llm: 'retry retry-started',
    permission: 'preset',
    plan: 'mode',
    request: 'context header',
    sandbox: 'mode',
    schedule: 'change',
    session: 'end-seed title title-llm-request',
    step: 'start end',
    subagent: 'descriptor',
    team: 'member task message/queued message/delivered',
    todo: 'write',
    tool: 'call result code-dispatch-start code-dispatch',
    'tool-workflow': 'run-start agent-start agent-end run-end',
    turn: 'start end',
    user: 'message',
    web: 'deepseek-search-llm-request',
  }).flatMap(([group, names]) => names.split(' ').map(name => `${group}/${name}`)),
)

export class SessionForkError extends HarnessError {}

export const SessionSeq = (/** @type {number} */ value) => count(value, 'a seq')
export const SessionLogOffset = (/** @type {number} */ value) => count(value, 'a log offset')

/** @param {string} type */
export const isSurfaceEligibleType = type => type === 'user/message' || type === 'assistant/message' || type === 'tool/result'
/** @param {Event} event */
export const isSurfaceEvent = event => isSurfaceEligibleType(event.type) && event.surfaceOp !== undefined
/** @param {Event} event */
export const isAppendSurfaceEvent = event => isSurfaceEvent(event) && event.surfaceOp === 'append'
/** @param {Event} event */
export const isReplacementSurfaceEvent = event => isSurfaceEvent(event) && event.surfaceOp !== 'append'

/** The message that an event shows to the model, or null. @param {Event} event */
export function deriveEventMessage({ type, data }) {
  if (!isSurfaceEligibleType(type) || (type === 'assistant/message' && data.message.content.length === 0)) return null
  return type === 'user/message' ? data : data.message
}

/** `nodes` has the `seq` of each event that the model sees, after every replacement. @param {readonly Event[]} events */
export function foldSurface(events) {
  /** @type {number[]} */
  const nodes = []
  const replacements = []
  for (const { seq, surfaceOp } of events.filter(isSurfaceEvent)) {
    if (surfaceOp === 'append') {
      nodes.push(seq)
      continue
    }
    const { startSeq, endSeq, start = startSeq, end = endSeq } = surfaceOp
    const [first, last] = [nodes.indexOf(start), nodes.indexOf(end)]
    if (first < 0 || last < first) throw new RangeError(`event ${seq} replaces ${start} to ${end}, which the model does not see`)
    replacements.push({ seq, start, end, shadowedSeqs: nodes.splice(first, last - first + 1, seq) })
  }
  return { nodes, replacements }
}

/** A request's header without its empty parts. @param {Record<string, any>} header */
export const canonicalHeader = ({ config, adapterDefaults, system, tools }) =>
  defined({
    config,
    adapterDefaults: adapterDefaults?.reasoningEffort || adapterDefaults?.maxTokens ? adapterDefaults : undefined,
    system: system || undefined,
    tools: tools?.length ? tools : undefined,
  })

/** @type {(one: Record<string, any>, other: Record<string, any>) => boolean} */
export const headerEquals = (one, other) =>
  callConfigEquals(one.config, other.config) && deepEqualJson(canonicalHeader({ ...one, config: null }), canonicalHeader({ ...other, config: null }))

/** @param {readonly Event[]} events @param {unknown} [earlier] The answer if there was no request. */
export function foldRequestHeader(events, earlier) {
  const event = latest(events, 'request/header')
  return event ? canonicalHeader(event.data.header) : earlier
}

/** @param {Event} event */
export const snapshotSessionEvent = event => deepFreeze(structuredClone({ ...event }))

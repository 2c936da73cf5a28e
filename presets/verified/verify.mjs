// Sends an agent back to work when it is about to stop on an unchecked edit, or on a run of failures.
// It reads everything from the turn's events, so it keeps no per-agent state.

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { ContentBlock } from '@deepseek-ai/dsh-llm' */
/** @import { SessionEvent } from '@deepseek-ai/dsh-session' */
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import Schema from '@deepseek-ai/schemastery'

export const name = 'verify'

export const Config = Schema.object({
  evidence: Schema.boolean().default(true),
  unstick: Schema.boolean().default(true),
  failStreak: Schema.natural().min(1).default(2),
  maxSteersPerTurn: Schema.natural().default(2),
  includeSubagents: Schema.boolean().default(true),
  mutationTools: Schema.array(Schema.string()).default(['write', 'edit']),
  checkTools: Schema.array(Schema.string()).default(['bash', 'pwsh']),
  documentationSuffixes: Schema.array(Schema.string()).default(['.md', '.mdx', '.txt', '.rst', '.adoc']),
})

/** @typedef {ReturnType<typeof Config>} Options */
/** @typedef {{ tool: string, args: Record<string, any>, failed: boolean }} Outcome */

// A command that fails is not a tool error: its result ends with one of these markers.
const FAILED_COMMAND = /^\[(exit code: -?[1-9]|killed by signal|timed out after)/m

// These fail when the user declines or is absent, which a different approach would not fix.
const ASKS_THE_USER = ['ask_user_question', 'exit_plan_mode']

/** @param {Context} ctx @param {Options} config */
export function apply(ctx, config) {
  const unknown = Object.keys(config).find(key => !(key in Config.dict))
  if (unknown) throw new Error(`there is no option ${unknown}; the options are ${Object.keys(Config.dict).join(', ')}`)

  ctx.on('agent/turn-stopping', ({ agent }) => {
    if (agent.session.header.delegationDepth > 0 && !config.includeSubagents) return
    try {
      const text = steeringText(agent.session.snapshotEvents(), config)
      if (text) agent.steer(createUserMessage({ content: [{ type: 'text', text }], source: { kind: name } }))
    } catch (error) {
      // The check is only advisory, so an error in it must not fail the turn.
      ctx.logger.warn(error)
    }
  })
}

/** @param {readonly SessionEvent[]} events @param {Options} config */
function steeringText(events, config) {
  const turn = events.slice(events.findLastIndex(event => event.type === 'turn/start'))
  const steers = turn.filter(event => event.type === 'user/message' && event.data.source.kind === name).length
  if (steers >= config.maxSteersPerTurn) return undefined

  const calls = outcomes(turn, config)
  const problems = [config.unstick && stuck(calls, config), config.evidence && unproven(calls, config)].filter(Boolean)
  if (problems.length === 0) return undefined
  const opening = steers === 0 ? 'Before you finish:' : 'You are stopping again with this still open. Do not claim success.'
  return [`[verify] ${opening}`, ...problems].join('\n')
}

/** @param {Outcome[]} calls @param {Options} config */
function unproven(calls, { checkTools, mutationTools, documentationSuffixes }) {
  const check = calls.findLastIndex(call => checkTools.includes(call.tool) && !call.failed && !call.args.run_in_background)
  const edits = calls.slice(check + 1).filter(call => mutationTools.includes(call.tool) && !call.failed)
  const files = [...new Set(edits.map(({ tool, args }) => String(args.file_path ?? args.path ?? `files (with ${tool})`)))]
  if (files.every(file => documentationSuffixes.some(suffix => file.toLowerCase().endsWith(suffix.toLowerCase())))) return undefined
  return `You changed ${files.join(', ')} and no check has passed since. Run the smallest command that proves the change \
and report its result, or say in one line what you could not verify and why.`
}

/** @param {Outcome[]} calls @param {Options} config */
function stuck(calls, { failStreak }) {
  const streak = calls.length - 1 - calls.findLastIndex(call => !call.failed)
  if (streak < failStreak) return undefined
  return `Your last ${streak} tool calls failed. Do not try another variant: name what they all assumed, and test that.`
}

/** The calls that have a result, in order. @param {SessionEvent[]} events @param {Options} config */
function outcomes(events, { checkTools }) {
  const started = new Map()
  /** @type {Outcome[]} */
  const finished = []
  for (const { type, data } of events) {
    if (type === 'tool/call') started.set(data.callId, data)
    if (type !== 'tool/result') continue
    const { toolCallId, isError, content } = data.message
    const call = started.get(toolCallId)
    if (ASKS_THE_USER.includes(call.name)) continue
    const failed = isError || (checkTools.includes(call.name) && FAILED_COMMAND.test(textOf(content)))
    // The arguments of a call that failed may not be JSON.
    finished.push({ tool: call.name, failed, args: failed ? {} : (JSON.parse(call.arguments.trim() || '{}') ?? {}) })
  }
  return finished
}

/** @param {ContentBlock[]} blocks @returns {string} */
function textOf(blocks) {
  return blocks.map(block => (block.type === 'tool-result' ? textOf(block.content) : 'text' in block ? block.text : '')).join('\n')
}

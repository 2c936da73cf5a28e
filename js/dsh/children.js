// Starts a subagent for a plugin, and passes messages between it and its parent.
import { call, request } from '../host/methods.js'
import { agentOf, liveAgent } from './agent.js'
import { codedError, handleOf } from './callers.js'
import { messageToRust } from './messages.js'

/** @import { Agent } from './agent.js' */
/** @import { Block } from './messages.js' */
/** @typedef {{ provider: string, label?: string, childId?: string, request: any, signal?: AbortSignal }} Spec */

/** @param {Agent} agent */
export const parentOf = agent => liveAgent(Reflect.get(agent.session.header, 'parentSession'))

/** @type {(kind: string, sender: Agent) => object} */
export const relayed = (kind, sender) => ({ kind, form: 'relay', senderSessionId: sender.id })

/** @param {any} ended */
const resultOf = ({ lastAssistantMessage, structured, error, stopReason }) => ({
  output: lastAssistantMessage,
  stopReason,
  ...(structured !== undefined && { structured }),
  ...(error && { diagnostic: error.message }),
})

/**
 * @param {Spec} spec
 * @param {boolean} continuable Keeps the child alive, and notifies the parent each time it finishes.
 */
export async function launch({ provider, label = '', childId, request: asked, signal }, continuable) {
  const { prompt, agentOptions, outputSchema, maxDepth, persona, toolFilter, agentPreset, cwd } = asked
  const parent = handleOf(asked.parent, 'subagents.start')
  const depth = Reflect.get(agentOf(parent).session.header, 'delegationDepth') + 1
  if (depth > (maxDepth ?? Infinity)) throw codedError('MAX_DEPTH', `subagent depth ${depth} exceeds maxDepth ${maxDepth}`)
  signal?.throwIfAborted()
  const profile = { provider, label, persona, toolFilter, agentPreset, cwd }
  const message = messageToRust({ content: prompt, source: { kind: 'user' } })
  const { handle, ...ids } = await request('subagents.start', { parent, profile, prompt: message, childId, agentOptions, outputSchema, continuable })
  let isOver = false
  const result = request('subagents.ended', handle).then(resultOf)
  const over = result.catch(() => {}).then(() => {
    isOver = true
    // The parent counts as busy until the handle is dropped. Drop it later, so that code awaiting the result can still
    // send the parent work.
    setTimeout(() => call('drop', handle))
  })
  const dispose = async () => {
    if (continuable) await request('subagents.release', [parent, ids.childId])
    else if (!isOver) call('subagents.stop', handle)
    await over
  }
  if (signal?.aborted) {
    await dispose()
    throw signal.reason
  }
  return { ...ids, result, dispose }
}

/**
 * @param {Agent} child
 * @param {Block[]} content
 * @param {boolean} wake
 */
export function tellParent(child, content, wake) {
  const parent = parentOf(child)
  if (!parent) throw codedError('PARENT_UNAVAILABLE', `the agent ${child.id} has no live parent`)
  const id = crypto.randomUUID()
  parent.send(messageToRust({ id, content, source: relayed('subagent-report', child) }), 'next-step', wake)
  return id
}

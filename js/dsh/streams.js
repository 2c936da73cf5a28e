// Converts a model call between Rust's requests and replies and dsh's options and stream chunks.
import { errorOf } from '../host/errors.js'
import { BlockAssembler } from './assembler.js'
import { chunksOfBlock } from './chunks.js'
import { messageToRust, messageFromRust } from './messages.js'
import { schemaToRust, schemaFromRust } from './schemas.js'

/** @import { Block } from './messages.js' */
/** @typedef {{ type: string, [key: string]: any }} Chunk */
/** @typedef {{ content: Block[], usage: object, truncated: boolean, providerPayload?: object }} Reply */

/** @type {WeakSet<object>} The options of requests that the agent loop made, as opposed to a plugin or compaction. */
export const loopRequests = new WeakSet()

/**
 * @param {any} request
 * @param {AbortSignal} signal
 */
export function optionsFromRust({ route, system, tools, messages }, signal) {
  return { ...route, ...(system && { system }), tools: tools.map(schemaFromRust), messages: messages?.map(messageFromRust), signal }
}

/**
 * The options of an agent's request. They are frozen, since a change would reach neither the model nor the log.
 * @param {any} request `messages` is omitted when it equals the session's history.
 * @param {import('./agent.js').Agent} agent
 * @param {AbortSignal} signal
 */
export function agentOptionsFromRust(request, { session }, signal) {
  const options = { ...optionsFromRust(request, signal), sessionId: session.id }
  if (!request.messages) {
    let { messages } = options
    loopRequests.add(Object.defineProperty(options, 'messages', { get: () => (messages ??= session.deriveMessages()) }))
  }
  return Object.freeze(options)
}

/** @param {any} options */
export function optionsToRust({ provider, model, reasoningEffort, maxTokens, temperature, stop, system = '', tools = [], messages }) {
  const route = { provider, model, reasoningEffort, maxTokens, temperature, stop }
  // Newer plugins give the system prompt as a message.
  const isSystem = (/** @type {any} */ message) => message.role === 'system'
  const prompts = messages.filter(isSystem).flatMap((/** @type {any} */ message) => messageToRust(message).content.map(block => block.text))
  const rest = messages.filter((/** @type {any} */ message) => !isSystem(message)).map(messageToRust)
  return { route, system: [system, ...prompts].filter(Boolean).join('\n\n'), tools: tools.map(schemaToRust), messages: rest }
}

/**
 * Yields each block as one delta once the reply is complete, because a request may be retried partway through its
 * reply and a yielded chunk cannot be taken back.
 * @param {() => Promise<Reply>} ask Called when the first chunk is wanted.
 * @returns {AsyncGenerator<Chunk>}
 */
export async function* chunksOf(ask) {
  let reply
  try {
    reply = await ask()
  } catch (/** @type {any} */ error) {
    const failure = error?.failure ?? (error?.name === 'AbortError' ? { code: 'ABORTED', message: error.message } : undefined)
    if (!failure) throw error
    return yield { type: 'finish', reason: { kind: failure.code === 'ABORTED' ? 'aborted' : 'error', failure } }
  }
  yield* reply.content.flatMap(chunksOfBlock)
  yield { type: 'usage', usage: reply.usage }
  const hasCalls = reply.content.some(block => block.type === 'tool-call')
  const { truncated, providerPayload } = reply
  yield { type: 'finish', reason: { kind: truncated ? 'max-tokens' : hasCalls ? 'tool-calls' : 'stop' }, ...(providerPayload && { providerPayload }) }
}

/**
 * @param {AsyncIterable<Chunk>} chunks
 * @param {(chunk: Chunk) => unknown} [onChunk]
 * @returns {Promise<Reply>}
 */
export async function replyOf(chunks, onChunk) {
  const reply = new BlockAssembler()
  for await (const chunk of chunks) {
    reply.push(chunk)
    await onChunk?.(chunk)
  }
  if (reply.finish.failure) throw errorOf(reply.finish.failure)
  return { content: reply.blocks(), usage: reply.usage ?? {}, truncated: reply.finish.kind === 'max-tokens', providerPayload: reply.providerPayload }
}

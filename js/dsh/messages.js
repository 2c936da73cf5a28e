// Converts messages between Rust's format and the format that plugins see.
import { call } from '../host/methods.js'

/** @typedef {{ type: string, [key: string]: any }} Block */
/** @typedef {{ id?: string, role: string, content: Block[], source: { kind: string }, toolCallId?: string, isError?: boolean }} Message */

/**
 * A tool result gets both of dsh's formats: the `tool-result` block of older releases, and the top-level fields of newer ones.
 * @param {Message} message Just received from Rust. It is modified in place.
 */
export function messageFromRust(message) {
  if (message.role !== 'tool') return message
  const { toolCallId, content, isError = false } = message
  return Object.assign(message, { role: 'user', isError, content: [{ type: 'tool-result', toolCallId, content, isError }] })
}

/** @param {any} block */
const isReference = block => block?.type === 'image' && typeof block.attachment?.attachmentId === 'string' && block.attachment.data === undefined

/**
 * dsh's image blocks only refer to a saved attachment. Rust's hold the bytes.
 * @param {any} content
 * @returns {Block[]}
 */
export function contentToRust(content) {
  if (!Array.isArray(content) || !content.some(isReference)) return content
  return content.map(block => (isReference(block) ? { type: 'image', attachment: call('attachments.load', block.attachment.attachmentId) } : block))
}

/**
 * @param {any} message Plugins write these as object literals, and omit fields that dsh does not check.
 * @returns {Message}
 */
export function messageToRust(message) {
  if (typeof message !== 'object' || message === null) throw new TypeError('a message is an object with role, content and source')
  const { id, role = 'user', source = { kind: 'plugin' } } = message
  const content = typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : contentToRust(message.content)
  const result = content?.[0]?.type === 'tool-result' ? content[0] : role === 'tool' && message
  if (!result) return { id, role, content, source }
  return { id, role: 'tool', content: contentToRust(result.content), source, toolCallId: result.toolCallId, isError: Boolean(result.isError) }
}

/** @param {Block[]} content */
export const textOf = content => content.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')

/**
 * @template T
 * @param {T} value
 * @returns {T}
 */
export function deepFreeze(value) {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) Object.values(Object.freeze(value)).forEach(deepFreeze)
  return value
}

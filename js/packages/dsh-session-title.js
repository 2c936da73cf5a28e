// `@deepseek-ai/dsh-session-title`: reads and tidies the title of a session.
import native from 'qdsh:native'
import { NamedError } from './internal/errors.js'
import { count, latest } from './internal/values.js'

export { brand as SessionTitleProviderId } from './internal/values.js'

/** @import { Event } from './internal/values.js' */

export class SessionTitleInvalidError extends NamedError {}

/** Controls, and the marks that hide or reorder text. Joiners stay, since scripts and emoji need them. */
const INVISIBLE = /(?![\t\n\r\u{E0020}-\u{E007F}]|\p{Join_Control})[\p{Cc}\p{Cf}]/gu

/** @param {string} text */
const oneLine = text => native.load('node:util').stripVTControlCharacters(text).replace(INVISIBLE, '').replace(/\s+/g, ' ').trim()

/** @param {string} text @param {number} maxBytes */
export function truncateTitleUtf8(text, maxBytes) {
  const bytes = new TextEncoder().encode(text).subarray(0, count(maxBytes, 'maxBytes'))
  // A streaming decoder holds back a character that is cut short.
  return new TextDecoder().decode(bytes, { stream: true })
}

/** @type {(text: string, maxBytes: number) => string} */
export const normalizeSessionTitle = (text, maxBytes) => truncateTitleUtf8(oneLine(text), maxBytes).trimEnd()

/** @type {(text: string, maxWords: number, maxBytes: number) => string} */
export const fallbackSessionTitle = (text, maxWords, maxBytes) =>
  normalizeSessionTitle(oneLine(text).split(' ', count(maxWords, 'maxWords')).join(' '), maxBytes)

/** What the user wrote, up to an event. @param {readonly Event[]} events */
export function collectSessionTitleMessages(events, throughSeq = Infinity) {
  const typed = events.filter(({ type, seq, data }) => type === 'user/message' && seq <= throughSeq && data.source.kind === 'user')
  const textOf = (/** @type {any[]} */ blocks) => blocks.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')
  return typed.map(({ seq, data }) => ({ seq, text: textOf(data.content) })).filter(({ text }) => oneLine(text))
}

/** @param {readonly Event[]} events */
export function foldSessionTitle(events) {
  const event = latest(events, 'session/title')
  return event && Object.freeze({ messageSeqs: [], source: { kind: 'user' }, ...event.data, eventSeq: event.seq, updatedAt: event.time })
}

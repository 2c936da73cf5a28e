// `@deepseek-ai/dsh-session-query`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export { brand as SessionSearchCursor } from './internal/values.js'

export class SessionQueryError extends HarnessError {}

/** @type {(block: any) => string[]} */
const textsOfBlock = ({ type, text, name, arguments: args, content }) =>
  type === 'text' ? [text] : type === 'tool-call' ? [name, args] : type === 'tool-result' ? content.flatMap(textsOfBlock) : []

/** @type {Record<string, (data: any) => (string | undefined)[]>} */
const TEXTS = {
  'user/message': ({ content }) => content.flatMap(textsOfBlock),
  'assistant/message': ({ message }) => message.content.flatMap(textsOfBlock),
  'tool/call': call => [call.name, call.arguments],
  'tool/result': ({ message, error }) => [...message.content.flatMap(textsOfBlock), error?.name, error?.code],
  'todo/write': ({ todos }) => todos.flatMap((/** @type {any} */ todo) => [todo.status, todo.content]),
  'turn/end': ({ reason }) => (reason.kind === 'completed' ? [] : [reason.kind, reason.error?.message]),
}

/** The text of an event that a search looks through. Reasoning is left out. @param {{ type: string, data: any }} event */
export function extractSessionEventText(event) {
  const texts = Object.hasOwn(TEXTS, event.type) ? TEXTS[event.type](event.data) : []
  return texts.map(text => text?.trim()).filter(Boolean).join('\n')
}

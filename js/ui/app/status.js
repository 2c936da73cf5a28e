// What a session is doing, what it has cost, and the messages that wait for it.
import { formatCompact, formatCost } from '../page/format.js'
import { el } from '../page/render.js'
import { explain } from './errors.js'
import { text } from './text.js'
import { button } from './widgets.js'

/** @param {SessionState} [state] */
export const isWorking = state => state !== undefined && (state.status === 'running' || state.commands.length > 0)

/** @param {SessionState} state @param {PartialReply} partial @param {Ask[]} asks */
function activity({ status, commands, starting }, { html, reasoning, retry }, asks) {
  if (asks.length > 0) return ''
  if (commands.length > 0) return text().runningCommand(commands.join(', '))
  if (status !== 'running') return ''
  if (retry) return `${text().retrying}: ${explain(retry)}`
  if (html || reasoning) return ''
  return starting.length > 0 ? text().waitingForServer(starting.join(', ')) : text().working
}

/** @param {SessionState} state @param {PartialReply} partial @param {Ask[]} asks */
export function activityView(state, partial, asks) {
  const doing = activity(state, partial, asks)
  return doing && el('p', 'muted pulse activity', doing)
}

/** @param {SessionState} state */
export function usageView({ tokens, contextWindow, cost }) {
  const share = contextWindow ? ` (${Math.floor((100 * tokens) / contextWindow)}%)` : ''
  return el('small', 'usage', `${formatCompact(tokens)} ${text().context}${share} · ${cost === null ? text().noPrice : formatCost(cost)}`)
}

/** @param {PendingInput[]} pending @param {string[]} sending @param {(id: string) => Promise<unknown>} takeBack */
export function waitingView(pending, sending, takeBack) {
  const rows = [
    ...pending.map(({ id, text: message, returned }) =>
      el('li', { key: id }, el('small', {}, returned ? text().notSent : text().queued), el('span', {}, message), button(text().edit, 'take back', () => takeBack(id), 'quiet'))),
    ...sending.map(message => el('li', 'sending', el('small', {}, text().sending), el('span', {}, message))),
  ]
  return rows.length > 0 && el('ul', 'waiting', rows)
}

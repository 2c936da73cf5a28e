// A session's title, from the three places that can give one.
import { call } from '../../host/methods.js'
import { collectSessionTitleMessages, foldSessionTitle } from '../../packages/dsh-session-title.js'

/** @import { SessionEvent } from '../session.js' */

/** As in `qdsh session list`. */
const AUTOMATIC_TITLE_CHARS = 80

/**
 * A front end keeps a title beside the log, so that comes first; then the newest `session/title` event; then the first prompt.
 * @param {string} id
 * @param {readonly SessionEvent[]} events
 * @returns {any}
 */
export function titleOf(id, events) {
  const [given, logged, last] = [call('stored.title', id), foldSessionTitle(events), events.at(-1)]
  if (given && given !== logged?.title) return { title: given, messageSeqs: [], source: { kind: 'user' }, eventSeq: last?.seq, updatedAt: last?.time }
  if (logged) return logged
  const [first] = collectSessionTitleMessages(events)
  if (!first) return undefined
  const title = [...first.text.trim().split('\n')[0].trim()].slice(0, AUTOMATIC_TITLE_CHARS).join('')
  return { title, messageSeqs: [first.seq], source: { kind: 'fallback' }, eventSeq: first.seq, updatedAt: events[first.seq].time }
}

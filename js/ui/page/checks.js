import { h, lazyDetails } from './dom.js'
import { plainError } from './format.js'
import { el, memo } from './render.js'
import { outputView } from './value.js'
import { words } from './words.js'

/** Whether a check passed. A conflict is nobody's failure. @param {RunCheck | null} check */
export function verdictView(check) {
  if (!check) return h('span', 'badge queued', words.unchecked)
  if (check.kind === 'conflict') return h('span', 'badge unfinished', words.sentBack)
  return check.passed ? h('span', 'badge completed', words.passed) : h('span', 'badge failed', words.status.failed)
}

/** What a check ran, how it ended and what it printed. @param {RunCheck} check */
export const checkBody = ({ command, status, output }) => [
  ...(command === null ? [] : [h('code', 'command text', command)]),
  h('p', 'muted', plainError(status)),
  ...(output ? [outputView(output)] : []),
]

/** An agent's checks, oldest first. The last is open if it failed. @param {RunCheck[]} checks */
export function checksView(checks) {
  return el('div', 'checks', checks.map((check, index) => memo(String(index), [check.status, check.output], () => {
    const fold = lazyDetails([h('span', {}, words.checkKinds[check.kind]), verdictView(check)], () => checkBody(check))
    fold.open = !check.passed && index === checks.length - 1
    return fold
  })))
}

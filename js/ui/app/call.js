// A tool call in the transcript, with its result.
import { diffView } from '../page/diff.js'
import { el, memo } from '../page/render.js'
import { valueView } from '../page/value.js'
import { visible } from './controls.js'
import { explain } from './errors.js'
import { text } from './text.js'

/** @param {string} diff */
function lineCounts(diff) {
  const lines = diffView(diff)
  const count = (/** @type {string} */ kind) => lines.getElementsByClassName(kind).length
  return el('small', {}, el('span', 'added', `+${count('added')}`), ' ', el('span', 'removed', `−${count('removed')}`))
}

/** @param {Call} call @param {string} [diff] */
function body({ arguments: given, detail, byUser, run, result }, diff) {
  const source = run?.script ?? detail
  const output = result?.text && (!diff || result.failed || result.isPresented) && el('pre', result.failed ? 'error' : 'output', result.text)
  return el('div', 'body',
    source && el('pre', 'output script', source),
    diff ? memo('diff', [diff], () => diffView(diff)) : !source && !byUser && memo('arguments', [given], () => valueView(given)),
    output)
}

/**
 * @param {Call} call
 * @param {boolean} isLive Whether a result can still come.
 * @param {string} [liveOutput] The last lines of a command that is running.
 */
export function callView(call, isLive, liveOutput) {
  const { tool, subject, category, parent, byUser, run, result } = call
  const status = result ? (result.failed ? 'failed' : 'completed') : isLive ? 'running' : 'unfinished'
  // The diff that a call announced is not what happened if the call failed.
  const diff = result?.diff ?? (result?.failed ? undefined : call.diff) ?? undefined
  const tail = result ? (category === 'execute' || result.isPresented) && result.tail : liveOutput
  return el('div', `tool ${status}${parent ? ' nested' : ''}`,
    el('details', { open: Boolean(diff || run || (byUser && result)) },
      el('summary', { title: text().statuses[status] }, el('b', {}, byUser ? '!' : tool), el('code', {}, visible(result?.title ?? subject)), diff && lineCounts(diff)),
      body(call, diff)),
    tail && el('pre', result ? 'tail' : 'tail live', tail),
    result?.failed && el('p', 'failure error', '✗ ', explain(result.failure ?? text().statuses.failed)),
    run && el('a', { className: 'run-link', href: `#/run/${run.run}` }, `${text().openRun}: ${run.name} →`))
}

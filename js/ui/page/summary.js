import { badge, copyButton, h, redrawn } from './dom.js'
import { formatCount, formatDuration, formatDateTime, formatCompact } from './format.js'
import { words } from './words.js'

const MAX_CAUSES = 6

/** @param {string} title @param {string} figure @param {string} note */
const tile = (title, figure, note) => h('div', 'tile', h('span', 'muted', title), h('strong', {}, figure), h('span', 'muted', note))

/** The name, status and totals of a run. */
export function summaryView() {
  return redrawn(
    h('header', 'summary'),
    ({ report: { id, name, status, model, cwd, createdAt, totals, attempts, agents } }) => {
      const billed = agents.filter(agent => !agent.command && (agent.status === 'completed' || agent.status === 'failed')).length
      return { id, name, status, model, cwd, createdAt, totals, attempts, billed }
    },
    ({ id, name, status, model, cwd, createdAt, totals, attempts, billed }) => {
      const { input, cached, output } = totals.tokens
      return [
        h('div', 'title', h('h1', {}, name), badge(status)),
        h('p', 'muted', [id, model, cwd, formatDateTime(createdAt)].join('  ·  ')),
        h('div', 'tiles',
          tile(words.agents, formatCount(totals.agents), words.done(formatCount(totals.completed))),
          tile(words.time, formatDuration(totals.durationMs), words.attempts(attempts.length)),
          tile(words.tokensIn, formatCompact(input), words.cached(`${Math.round((100 * cached) / (input || 1))}%`)),
          tile(words.tokensOut, formatCompact(output), words.each(formatCompact(Math.round(output / (billed || 1))))),
        ),
      ]
    },
  )
}

/** The errors that kept a run from completing, and the command to resume it. @param {RunActions} actions */
export function errorsView(actions) {
  /** @param {[string, number]} cause */
  const causeButton = ([text, count]) =>
    h('button', { className: 'cause', title: text, onclick: () => actions.filter({ text, status: 'failed' }) }, h('b', {}, formatCount(count)), h('span', {}, text))
  return redrawn(
    h('section', 'card trouble'),
    ({ report: { id, status, error, agents, throws } }) => ({ id, status, error, throws, causes: commonCauses(agents) }),
    ({ id, status, error, throws, causes }) => {
      const command = `qdsh workflow resume ${id}`
      const canResume = status !== 'running' && status !== 'completed'
      return [
        ...(error ? [h('pre', 'error', error)] : []),
        ...(causes.length > 0 ? [h('h2', {}, words.causes), ...causes.map(causeButton)] : []),
        ...throwRows(words.failedItems, throws.filter(group => !group.deliberate)),
        ...throwRows(words.droppedItems, throws.filter(group => group.deliberate)),
        ...(canResume ? [h('p', 'resume', h('span', 'muted', words.resume), h('code', {}, command), copyButton(() => command))] : []),
      ]
    },
  )
}

/** @param {string} title @param {RunReport['throws']} groups */
function throwRows(title, groups) {
  const rows = groups.map(({ error, count, firstItem }) => h('p', { className: 'cause', title: firstItem }, h('b', {}, formatCount(count)), h('span', {}, error)))
  return rows.length > 0 ? [h('h2', {}, `${title} (${formatCount(groups.reduce((sum, { count }) => sum + count, 0))})`), ...rows.slice(0, MAX_CAUSES)] : []
}

/** @param {RunAgent[]} agents @returns {[string, number][]} */
function commonCauses(agents) {
  const groups = Map.groupBy(agents.flatMap(agent => agent.error ?? []), error => error)
  const largest = [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_CAUSES)
  return largest.map(([cause, group]) => [cause, group.length])
}

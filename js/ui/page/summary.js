import { badge, copyButton, h, redrawn } from './dom.js'
import { formatCost, formatCount, formatDuration, formatDateTime, formatCompact } from './format.js'
import { words } from './words.js'

const MAX_CAUSES = 6

/** @param {string} title @param {string} figure @param {string} note */
const tile = (title, figure, note) => h('div', 'tile', h('span', 'muted', title), h('strong', {}, figure), h('span', 'muted', note))

/** What the cache and `--reuse` saved, or else the cost of one agent. @param {RunReport['totals']} totals @param {number} billed */
function costNote({ cost, saved: { cache, reuse } }, billed) {
  if (cost === null) return words.noPrice
  const savings = [...(cache > 0 ? [words.cacheSaved(formatCost(cache))] : []), ...(reuse.cost ? [words.reuseSaved(formatCost(reuse.cost))] : [])]
  return savings.join('  ·  ') || words.each(formatCost(cost / (billed || 1)))
}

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
        h('p', 'muted', [id, totals.models.map(used => used.model).join(', ') || model, cwd, formatDateTime(createdAt)].join('  ·  ')),
        h('div', 'tiles',
          tile(words.agents, formatCount(totals.agents), words.done(formatCount(totals.completed))),
          tile(words.time, formatDuration(totals.durationMs), words.attempts(attempts.length)),
          tile(words.tokensIn, formatCompact(input), words.cached(`${Math.round((100 * cached) / (input || 1))}%`)),
          tile(words.tokensOut, formatCompact(output), words.each(formatCompact(Math.round(output / (billed || 1))))),
          tile(words.cost, formatCost(totals.cost), costNote(totals, billed)),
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
    ({ report: { resume, error, agents, throws } }) => ({ resume, error, throws, causes: commonCauses(agents) }),
    ({ resume, error, throws, causes }) => {
      return [
        ...(error ? [h('pre', 'error', error)] : []),
        ...(causes.length > 0 ? [h('h2', {}, words.causes), ...causes.map(causeButton)] : []),
        ...throwRows(words.failedItems, throws.filter(group => !group.deliberate)),
        ...throwRows(words.droppedItems, throws.filter(group => group.deliberate)),
        ...(resume ? [h('p', 'resume', h('span', 'muted', words.resume), h('code', {}, resume), copyButton(() => resume))] : []),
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
  const groups = Map.groupBy(agents.flatMap(agent => (agent.status === 'failed' && agent.error) || []), error => error)
  const largest = [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_CAUSES)
  return largest.map(([cause, group]) => [cause, group.length])
}

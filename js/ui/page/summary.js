import { groupCauses } from './causes.js'
import { h } from './dom.js'
import { formatCost, formatCount, formatDuration, formatDateTime, formatCompact, plainError } from './format.js'
import { el } from './render.js'
import { sectionView, statusBadge } from './section.js'
import { words } from './words.js'

/** @param {string} title @param {string} figure @param {string} note */
const tile = (title, figure, note) => el('div', 'tile', el('span', 'muted', title), el('strong', {}, figure), el('span', 'muted', note))

/** What the cache and `--reuse` saved, or else the cost of one agent. @param {RunReport['totals']} totals @param {number} billed */
function costNote({ cost, saved: { cache, reuse } }, billed) {
  if (cost === null) return words.noPrice
  const savings = [...(cache > 0 ? [words.cacheSaved(formatCost(cache))] : []), ...(reuse.cost ? [words.reuseSaved(formatCost(reuse.cost))] : [])]
  return savings.join('  ·  ') || words.each(formatCost(cost / (billed || 1)))
}

/** It shares the title's line, so that nothing moves as retries come and go. @param {RunAgent[]} agents */
function retryNote(agents) {
  const errors = agents.flatMap(({ retry }) => (retry ? { error: retry.cause, count: 1 } : []))
  const causes = groupCauses(errors).map(({ text }) => plainError(text)).join('; ')
  return errors.length > 0 && [
    el('span', 'badge retrying', `${words.status.retrying} ${formatCount(errors.length)}`),
    el('span', { className: 'retry-note', title: causes }, causes),
  ]
}

/** The name, status and totals of a run. @param {Node} [besideTitle] */
export function summaryView(besideTitle) {
  return sectionView(h('header', 'summary'), ({ report: { id, name, status, model, cwd, createdAt, totals, attempts, agents } }) => {
    const { input, cached, output } = totals.tokens
    const billed = agents.filter(agent => agent.tokens.total > 0).length
    return [
      el('div', 'title', el('h1', {}, name), statusBadge(status), retryNote(agents), besideTitle),
      el('p', 'muted', [id, totals.models.map(used => used.model).join(', ') || model, cwd, formatDateTime(createdAt)].join('  ·  ')),
      el('div', 'tiles',
        tile(words.agents, formatCount(totals.agents), words.done(formatCount(totals.completed))),
        tile(words.time, formatDuration(totals.durationMs), words.attempts(attempts.length)),
        tile(words.tokensIn, formatCompact(input), words.cached(`${Math.round((100 * cached) / (input || 1))}%`)),
        tile(words.tokensOut, formatCompact(output), words.each(formatCompact(Math.round(output / (billed || 1))))),
        tile(words.cost, formatCost(totals.cost), costNote(totals, billed)),
      ),
    ]
  })
}

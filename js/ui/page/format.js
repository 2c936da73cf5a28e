import { words } from './words.js'

const GROUPED = new Intl.NumberFormat('en')

/** @param {number} count */
export const formatCount = count => GROUPED.format(count)

/** @param {number} count */
export const formatCompact = count => count.toLocaleString(words.locale, { notation: 'compact', maximumFractionDigits: 1 })

/** To the cent, or to three significant digits under a dollar. @param {number | null} dollars */
export function formatCost(dollars) {
  if (dollars === null) return '?'
  const maximumFractionDigits = Math.min(8, Math.max(2, 2 - Math.floor(Math.log10(dollars))))
  return dollars.toLocaleString('en', { style: 'currency', currency: 'USD', maximumFractionDigits })
}

/** @param {number} at */
export const formatDateTime = at => new Date(at).toLocaleString(words.locale, { dateStyle: 'medium', timeStyle: 'medium' })

/** @param {number} at */
export const formatTime = at => new Date(at).toLocaleTimeString(words.locale)

/** @param {string} commit */
export const shortCommit = commit => commit.slice(0, 12)

/** @param {RunAgent} agent */
export const formatLines = ({ added, removed }) => `+${formatCount(added)} −${formatCount(removed)}`

/** @param {number} ms */
export function formatDuration(ms) {
  const seconds = Math.floor(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  if (seconds < 1) return `${Math.round(ms)}ms`
  if (minutes < 1) return `${Math.floor(ms / 100) / 10}s`
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
}

/** The state that gives an agent its colour. @param {RunAgent} agent */
export const toneOf = agent => (agent.replayed ? 'replayed' : agent.status)

/** @param {RunAgent} agent */
export const statusOf = agent => (agent.waiting && agent.status === 'running' ? words.waiting : words.status[toneOf(agent)])

/** @param {RunAgent} agent */
export const captionOf = agent => `${agent.label} · ${statusOf(agent)}`

/** Whether an agent was checked, or changed files. @param {RunAgent} agent */
export const hasChanges = agent => agent.checks.length > 0 || agent.files > 0

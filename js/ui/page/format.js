import { words } from './words.js'

const GROUPED = new Intl.NumberFormat('en')
// oxlint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g

/** Without colour codes, or the other sequences that only a terminal understands. @param {string} text */
export const plainOutput = text => text.replace(TERMINAL_CODES, '')

/** A message of qdsh's, in the page's language as far as it is a known one. @param {string} error */
export const plainError = error =>
  words.messages.reduce((text, [english, translated]) => text.replace(english, translated), plainOutput(error).replace(/ \(os error \d+\)/g, ''))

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

/** @param {LimitName} name @param {number} limit */
export const formatLimit = (name, limit) => (name === 'maxCost' ? formatCost(limit) : formatCount(limit))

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

/** How long an agent took, or has taken so far. @param {RunAgent} agent @param {number} now */
export const elapsedOf = ({ status, startedAt, durationMs }, now) => (status === 'running' && startedAt !== null ? Math.max(0, now - startedAt) : durationMs)

/** Whether an agent has tokens and a cost to show. @param {RunAgent} agent */
export const isBilled = agent => !agent.command && agent.startedAt !== null

/** The state that gives an agent its colour. @param {RunAgent} agent @returns {AgentTone} */
export const toneOf = agent => (agent.replayed ? 'replayed' : agent.retry ? 'retrying' : agent.status)

/** @param {RunAgent} agent */
export const statusOf = agent => (agent.waiting && agent.status === 'running' ? words.waiting : words.status[toneOf(agent)])

/** @param {RunAgent} agent */
export const captionOf = agent => `${agent.label} · ${statusOf(agent)}`

/** Whether an agent was checked, or changed files. @param {RunAgent} agent */
export const hasChanges = agent => agent.checks.length > 0 || agent.files > 0

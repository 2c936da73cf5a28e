import { h } from './dom.js'
import { formatCount } from './format.js'
import { words } from './words.js'

const FILTER_STATES = /** @type {const} */ ([null, 'completed', 'failed', 'running', 'queued', 'unfinished', 'replayed'])

/** @type {WeakMap<RunAgent, string>} */
const searchTexts = new WeakMap()

/** @param {RunAgent} agent */
function searchText(agent) {
  const { label, phase, error, branch, commit, notes, prompt, answer } = agent
  const text = searchTexts.get(agent)
    ?? [label, phase, error, branch, commit, ...notes, prompt, answer && typeof answer === 'object' ? JSON.stringify(answer) : answer].join('\n').toLowerCase()
  searchTexts.set(agent, text)
  return text
}

/** The agents that have the status, and every word of the text. @param {RunAgent[]} agents @param {RunFilter} filter */
export function matching(agents, { text, status }) {
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean)
  /** @param {RunAgent} agent */
  const hasStatus = agent => status === null || (status === 'replayed' ? agent.replayed : agent.status === status)
  return new Set(agents.filter(agent => hasStatus(agent) && terms.every(term => searchText(agent).includes(term))))
}

/** The search field, and a button for each status that doubles as the legend. @param {RunActions} actions @returns {View} */
export function filterView(actions) {
  const input = h('input', { type: 'search', placeholder: words.search, ariaLabel: words.search, ariaKeyShortcuts: '/' })
  input.oninput = () => actions.filter({ text: input.value })
  const found = h('output', 'muted')
  const chips = FILTER_STATES.map(status => {
    const count = h('b')
    const button = h('button', `chip ${status ?? 'all'}`, status ? words.status[status] : words.all, count)
    button.onclick = () => actions.filter(status ? { status: button.ariaPressed === 'true' ? null : status } : { status, text: '' })
    return { status, count, button }
  })
  return {
    element: h('search', 'filter', input, found, ...chips.map(chip => chip.button)),
    update({ report: { totals }, filter, matches }) {
      if (input.value !== filter.text) input.value = filter.text
      found.textContent = filter.text ? `${formatCount(matches.size)} / ${formatCount(totals.agents)}` : ''
      for (const { status, count, button } of chips) {
        count.textContent = formatCount(totals[status ?? 'agents'])
        button.ariaPressed = String(status === filter.status)
        button.hidden = status !== null && status !== filter.status && totals[status] === 0
      }
    },
  }
}

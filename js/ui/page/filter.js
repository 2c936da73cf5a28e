import { causeOf } from './causes.js'
import { h } from './dom.js'
import { formatCount } from './format.js'
import { el, render } from './render.js'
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

/** The agents that have the status, the cause, and every word of the text. @param {RunAgent[]} agents @param {RunFilter} filter */
export function matching(agents, { text, status, cause }) {
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean)
  /** @param {RunAgent} agent */
  const hasStatus = agent => status === null || (status === 'replayed' ? agent.replayed : agent.status === status)
  /** @param {RunAgent} agent */
  const hasCause = agent => cause === null || (agent.status === 'failed' && causeOf(agent.error ?? '') === cause)
  return new Set(agents.filter(agent => hasStatus(agent) && hasCause(agent) && terms.every(term => searchText(agent).includes(term))))
}

/** The search field, and a button for each status that doubles as the legend. @param {RunActions} actions @returns {View} */
export function filterView(actions) {
  const element = h('search', 'filter')
  /** @param {Event} event */
  const oninput = event => actions.filter({ text: /** @type {HTMLInputElement} */ (event.target).value })
  return {
    element,
    update({ report: { totals }, filter, matches }) {
      /** @param {RunFilter['status']} status */
      const chip = status => {
        const isPressed = status === filter.status && filter.cause === null
        const onclick = () => actions.filter(status ? { status: isPressed ? null : status, cause: null } : { status, cause: null, text: '' })
        const hidden = status !== null && status !== filter.status && totals[status] === 0
        return el('button', { className: `chip ${status ?? 'all'}`, ariaPressed: String(isPressed), hidden, onclick },
          status ? words.status[status] : words.all, el('b', {}, formatCount(totals[status ?? 'agents'])))
      }
      render(element,
        el('input', { type: 'search', placeholder: words.search, ariaLabel: words.search, ariaKeyShortcuts: '/', value: filter.text, oninput }),
        el('output', 'muted', (filter.text || filter.cause !== null) && `${formatCount(matches.size)} / ${formatCount(totals.agents)}`),
        FILTER_STATES.map(chip))
    },
  }
}

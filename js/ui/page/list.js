import { agentAfterKey, card, h } from './dom.js'
import { elapsedOf, formatCost, formatCount, formatDuration, formatLines, hasChanges, isBilled, statusOf, toneOf } from './format.js'
import { el, render } from './render.js'
import { words } from './words.js'

/** As in the style sheet. */
const ROW_HEIGHT = 32
const ROWS_DRAWN = 24

/** @typedef {(a: RunAgent, b: RunAgent) => number} Order */

/**
 * The style sheet hides columns by their names, so that the labels have room.
 * @param {() => number} now @returns {{ name: string, title: string, text: (agent: RunAgent) => string, order: Order }[]}
 */
function listColumns(now) {
  const { compare } = new Intl.Collator(words.locale, { numeric: true })
  /** @param {RunAgent} agent */
  const elapsed = agent => elapsedOf(agent, now()) ?? -1
  return [
    { name: 'label', title: words.label, text: agent => agent.label, order: (a, b) => compare(a.label, b.label) },
    { name: 'phase', title: words.phase, text: agent => agent.phase, order: (a, b) => compare(a.phase, b.phase) },
    { name: 'status', title: words.state, text: statusOf, order: (a, b) => compare(b.status, a.status) },
    { name: 'tokens', title: words.tokens, text: agent => (isBilled(agent) ? formatCount(agent.tokens.total) : ''), order: (a, b) => b.tokens.total - a.tokens.total },
    { name: 'cost', title: words.cost, text: agent => (isBilled(agent) ? formatCost(agent.cost) : ''), order: (a, b) => (b.cost ?? 0) - (a.cost ?? 0) },
    { name: 'time', title: words.time, text: agent => (elapsed(agent) < 0 ? '' : formatDuration(elapsed(agent))), order: (a, b) => elapsed(b) - elapsed(a) },
    { name: 'tries', title: words.tries, text: agent => (hasChanges(agent) ? String(agent.tries) : ''), order: (a, b) => b.tries - a.tries },
    { name: 'lines', title: words.lines, text: agent => (agent.files > 0 ? formatLines(agent) : ''), order: (a, b) => b.added + b.removed - a.added - a.removed },
  ]
}

/** The agents that pass the filter. Only the visible rows are in the DOM. @param {RunActions} actions @returns {View} */
export function listView(actions) {
  const columns = listColumns(() => current.now)
  const rows = h('div', 'rows')
  const extent = h('div', {}, rows)
  const scroller = h('div', { className: 'scroller', role: 'listbox', ariaLabel: words.agents, tabIndex: 0 }, extent)
  const empty = h('p', 'muted', words.noMatch)
  /** @type {Order | undefined} */ let sortedBy
  /** @type {RunState} */ let current
  /** @type {RunAgent[]} */ let agents = []

  const titles = columns.map(({ name, title, order }) => {
    const onclick = () => {
      sortedBy = sortedBy === order ? undefined : order
      titles.forEach((button, index) => (button.ariaPressed = String(columns[index].order === sortedBy)))
      arrange()
      scroller.scrollTop = 0
    }
    return h('button', { className: `${name}-cell`, ariaPressed: 'false', onclick }, title)
  })

  function arrange() {
    agents = sortedBy ? [...current.matches].sort(sortedBy) : [...current.matches]
    extent.style.height = `${agents.length * ROW_HEIGHT}px`
    empty.hidden = agents.length > 0
    drawRows()
  }

  function drawRows() {
    const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_HEIGHT) - 5)
    const shown = agents.slice(first, first + ROWS_DRAWN)
    rows.style.translate = `0 ${first * ROW_HEIGHT}px`
    render(rows, shown.map((agent, index) => {
      const place = { ariaSelected: String(agent === current.selected), ariaPosInSet: String(first + index + 1), ariaSetSize: String(agents.length) }
      return el('div', { key: agent.id, role: 'option', className: `row ${toneOf(agent)}`, title: agent.label, ...place, onclick: () => actions.select(agent) },
        columns.map(({ name, text }) => el('span', name === 'label' && agent.command ? 'label-cell command' : `${name}-cell`, text(agent))))
    }))
    scroller.ariaActiveDescendantElement = rows.querySelector('[aria-selected="true"]')
  }

  /** @param {RunAgent} agent */
  function reveal(agent) {
    const top = agents.indexOf(agent) * ROW_HEIGHT
    if (top >= 0) scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW_HEIGHT - scroller.clientHeight))
  }

  scroller.onscroll = drawRows
  scroller.onkeydown = event => {
    const next = agentAfterKey(event, agents, current.selected, 1)
    if (next) actions.select(next)
  }
  return {
    element: card(words.agents, h('div', 'agent-list', h('div', 'row titles', ...titles), scroller, empty)),
    update(state) {
      const hasMoved = state.selected?.id !== current?.selected?.id
      current = state
      arrange()
      if (hasMoved && state.selected) reveal(state.selected)
    },
  }
}

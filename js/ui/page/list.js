import { agentAfterKey, card, fitChildren, h } from './dom.js'
import { formatCost, formatCount, formatDuration, formatLines, hasChanges, statusOf, toneOf } from './format.js'
import { words } from './words.js'

/** As in the style sheet. */
const ROW_HEIGHT = 32
const ROWS_DRAWN = 24

/** @typedef {(a: RunAgent, b: RunAgent) => number} Order */

/** @returns {{ title: string, text: (agent: RunAgent) => string, order: Order }[]} */
function listColumns() {
  const { compare } = new Intl.Collator(words.locale, { numeric: true })
  return [
    { title: words.label, text: agent => agent.label, order: (a, b) => compare(a.label, b.label) },
    { title: words.phase, text: agent => agent.phase, order: (a, b) => compare(a.phase, b.phase) },
    { title: words.state, text: statusOf, order: (a, b) => compare(b.status, a.status) },
    { title: words.tokens, text: agent => (agent.endedAt === null || agent.command ? '' : formatCount(agent.tokens.total)), order: (a, b) => b.tokens.total - a.tokens.total },
    { title: words.cost, text: agent => (agent.endedAt === null || agent.command ? '' : formatCost(agent.cost)), order: (a, b) => (b.cost ?? 0) - (a.cost ?? 0) },
    { title: words.time, text: agent => (agent.durationMs === null ? '' : formatDuration(agent.durationMs)), order: (a, b) => (b.durationMs ?? 0) - (a.durationMs ?? 0) },
    // The style sheet hides these two unless the run has changes.
    { title: words.tries, text: agent => (hasChanges(agent) ? String(agent.tries) : ''), order: (a, b) => b.tries - a.tries },
    { title: words.lines, text: agent => (agent.files > 0 ? formatLines(agent) : ''), order: (a, b) => b.added + b.removed - a.added - a.removed },
  ]
}

/** The agents that pass the filter. Only the visible rows are in the DOM. @param {RunActions} actions @returns {View} */
export function listView(actions) {
  const columns = listColumns()
  const rows = h('div', 'rows')
  const extent = h('div', {}, rows)
  const scroller = h('div', { className: 'scroller', role: 'listbox', ariaLabel: words.agents, tabIndex: 0 }, extent)
  const empty = h('p', 'muted', words.noMatch)
  /** @type {Order | undefined} */ let sortedBy
  /** @type {RunState} */ let current
  /** @type {RunAgent[]} */ let agents = []

  const titles = columns.map(({ title, order }) => {
    const onclick = () => {
      sortedBy = sortedBy === order ? undefined : order
      titles.forEach((button, index) => (button.ariaPressed = String(columns[index].order === sortedBy)))
      arrange()
      scroller.scrollTop = 0
    }
    return h('button', { ariaPressed: 'false', onclick }, title)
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
    scroller.ariaActiveDescendantElement = null
    fitChildren(rows, shown.length, () => h('div', { role: 'option' }, ...columns.map(() => h('span')))).forEach((row, index) => {
      const agent = shown[index]
      columns.forEach(({ text }, column) => (row.children[column].textContent = text(agent)))
      row.className = `row ${toneOf(agent)}`
      row.children[0].classList.toggle('command', agent.command)
      row.ariaSelected = String(agent === current.selected)
      row.ariaPosInSet = String(first + index + 1)
      row.ariaSetSize = String(agents.length)
      row.onclick = () => actions.select(agent)
      if (agent === current.selected) scroller.ariaActiveDescendantElement = row
    })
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
    element: card(words.agents, h('div', 'row titles', ...titles), scroller, empty),
    update(state) {
      const hasMoved = state.selected?.id !== current?.selected?.id
      current = state
      arrange()
      if (hasMoved && state.selected) reveal(state.selected)
    },
  }
}

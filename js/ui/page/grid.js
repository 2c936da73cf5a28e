import { agentAfterKey, card, fitChildren, h } from './dom.js'
import { captionOf, formatCost, formatCount, formatCompact, toneOf } from './format.js'
import { el, render } from './render.js'
import { words } from './words.js'

/** Cells shrink past this many agents. */
const DENSE_FROM = 1000

/** A cell for each agent, by phase. @param {RunActions} actions @returns {View} */
export function gridView(actions) {
  const body = h('div')
  const element = card(words.phases, body)
  /** @type {ReturnType<typeof phaseView>[]} */
  const phases = []
  return {
    element,
    update(state) {
      const groups = [...Map.groupBy(state.report.agents, agent => agent.phase)]
      element.hidden = groups.length === 0
      body.classList.toggle('dense', state.report.agents.length > DENSE_FROM)
      for (const gone of phases.splice(groups.length)) gone.element.remove()
      groups.forEach(([title, agents], index) => {
        if (index === phases.length) {
          phases.push(phaseView(actions))
          body.append(phases[index].element)
        }
        phases[index].update({ ...state, title, agents })
      })
    },
  }
}

/** @param {RunActions} actions @returns {View<RunState & { title: string, agents: RunAgent[] }>} */
function phaseView(actions) {
  const heading = h('div', 'line')
  const cells = h('div', { className: 'cells', role: 'listbox', tabIndex: 0 })
  return {
    element: h('div', 'phase', heading, cells),
    update({ title, agents, matches, selected }) {
      /** @param {AgentStatus} status */
      const count = status => agents.filter(agent => agent.status === status).length
      const tokens = agents.reduce((sum, agent) => sum + agent.tokens.total, 0)
      const cost = agents.some(agent => agent.cost === null) ? '' : `  ·  ${formatCost(agents.reduce((sum, agent) => sum + (agent.cost ?? 0), 0))}`
      cells.ariaLabel = title || words.agents
      render(heading,
        el('h3', {}, cells.ariaLabel),
        el('span', 'muted', `${formatCount(count('completed'))} / ${formatCount(agents.length)}  ·  ${words.tokens} ${formatCompact(tokens)}${cost}`),
        count('failed') > 0 && el('span', 'error', `${words.status.failed} ${formatCount(count('failed'))}`))

      const children = fitChildren(cells, agents.length, () => h('i', { role: 'option' }))
      agents.forEach((agent, index) => paintCell(children[index], agent, matches.has(agent), agent === selected))
      cells.ariaActiveDescendantElement = (selected && children[agents.indexOf(selected)]) ?? null
      cells.onclick = ({ target }) => {
        const agent = agents[children.findIndex(cell => cell === target)]
        if (agent) actions.select(agent)
      }
      cells.onkeydown = event => {
        // Under a filter the matches are scattered, so every arrow goes to the next one.
        const reachable = agents.filter(agent => matches.has(agent))
        const columns = reachable.length < agents.length ? 1 : getComputedStyle(cells).gridTemplateColumns.split(' ').length
        const next = agentAfterKey(event, reachable, selected, columns)
        if (!next) return
        actions.select(next)
        children[agents.indexOf(next)].scrollIntoView({ block: 'nearest' })
      }
    },
  }
}

/** @type {WeakMap<HTMLElement, [RunAgent, boolean, boolean]>} What each cell shows. */
const painted = new WeakMap()

/**
 * Updates a cell only if it changed, since there may be thousands.
 * @param {HTMLElement} cell @param {RunAgent} agent @param {boolean} isMatch @param {boolean} isSelected
 */
function paintCell(cell, agent, isMatch, isSelected) {
  const before = painted.get(cell)
  if (before?.[0] === agent && before[1] === isMatch && before[2] === isSelected) return
  painted.set(cell, [agent, isMatch, isSelected])
  Object.assign(cell, { className: `${toneOf(agent)}${isMatch ? '' : ' dim'}`, title: captionOf(agent), ariaSelected: String(isSelected) })
}

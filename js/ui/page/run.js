import { branchView } from './branch.js'
import { detailsView, valueCard } from './details.js'
import { h } from './dom.js'
import { filterView, matching } from './filter.js'
import { formatCost, formatCount, formatDuration, hasChanges } from './format.js'
import { gridView } from './grid.js'
import { listView } from './list.js'
import { summaryView, errorsView } from './summary.js'
import { timelineView } from './timeline.js'
import { words } from './words.js'

/** @param {ModelTotals} totals */
const describeModel = ({ provider, model, tokens, cost }) => `${provider}/${model}  ${words.tokens} ${formatCount(tokens.total)}  ${formatCost(cost)}`

/**
 * A whole run. Give `update` each newer report: the filter, the selection, scrolling and focus stay.
 * @param {RunReport} report
 * @param {(agent: RunAgent) => Node} [transcript] Renders a control for an agent's transcript, shown instead of its path.
 * @returns {View<RunReport> & { onKey(event: KeyboardEvent): void }}
 */
export function runView(report, transcript) {
  /** @type {RunFilter} */
  let filter = { text: '', status: null }
  /** @type {string | undefined} */
  let selectedId
  /** @type {RunActions} */
  const actions = {
    select(agent) {
      selectedId = agent?.id
      render()
    },
    filter(change) {
      filter = { ...filter, ...change }
      render()
    },
  }
  const search = filterView(actions)
  const details = detailsView(actions, transcript)
  const top = [summaryView(), errorsView(actions), search]
  const body = [
    gridView(actions),
    branchView(actions),
    timelineView(actions),
    listView(actions),
    valueCard(words.result, ({ result }) => result),
    valueCard(words.models, ({ totals: { models } }) => (models.length > 1 ? models.map(describeModel).join('\n') : null)),
    valueCard(words.waits, ({ waits }) => waits.map(wait => `${wait.count} × ≤ ${formatDuration(wait.longestMs)}  ${wait.cause}`).join('\n') || null),
    valueCard(words.log, ({ logs }) => logs.map(line => line.text).join('\n') || null),
    valueCard(words.args, ({ args }) => (JSON.stringify(args) === '{}' ? null : args)),
  ]

  function render() {
    const selected = report.agents.find(agent => agent.id === selectedId)
    const state = { report, filter, selected, matches: matching(report.agents, filter) }
    columns.classList.toggle('with-changes', report.agents.some(hasChanges))
    for (const view of [...top, ...body, details]) view.update(state)
  }

  const columns = h('div', 'columns', h('div', 'stack', ...body.map(view => view.element)), details.element)
  render()
  return {
    element: h('main', 'run', ...top.map(view => view.element), columns),
    update(newer) {
      report = newer
      render()
    },
    onKey(event) {
      if (event.target instanceof HTMLInputElement) return
      if (event.key === 'Escape') actions.select(undefined)
      if (event.key === '/') {
        event.preventDefault()
        search.element.querySelector('input')?.focus()
      }
    },
  }
}

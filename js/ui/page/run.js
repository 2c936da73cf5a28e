import { branchView } from './branch.js'
import { detailsView } from './details.js'
import { h } from './dom.js'
import { filterView, matching } from './filter.js'
import { formatCost, formatCount, formatDuration, hasChanges, plainError } from './format.js'
import { gridView } from './grid.js'
import { listView } from './list.js'
import { logView } from './log.js'
import { el } from './render.js'
import { sectionView, titledValue } from './section.js'
import { summaryView } from './summary.js'
import { timelineView } from './timeline.js'
import { troubleView } from './trouble.js'
import { words } from './words.js'

/** @param {ModelTotals} totals */
const describeModel = ({ provider, model, tokens, cost }) => `${provider}/${model}  ${words.tokens} ${formatCount(tokens.total)}  ${formatCost(cost)}`

/** @param {RunReport['waits'][number]} wait */
const describeWait = ({ count, longestMs, cause }) => `${count} × ≤ ${formatDuration(longestMs)}  ${plainError(cause)}`

/** @param {string} title @param {string[]} lines */
const titledLines = (title, lines) => lines.length > 0 && [el('h2', {}, title), el('div', 'value text', lines.map(line => el('div', {}, line)))]

/** @param {unknown} value */
const isEmptyObject = value => value?.constructor === Object && Object.keys(value).length === 0

/** @param {(report: RunReport) => Drawable} describe */
const reportCard = describe => sectionView(h('section', 'card'), state => describe(state.report))

/** @returns {RunChoices} */
export const noChoices = () => ({ filter: { text: '', status: null, cause: null }, selectedId: undefined })

/**
 * A whole run. Give `update` each newer report: the filter, the selection, scrolling and focus stay.
 * @param {RunReport} report
 * @param {RunChoices} choices It is changed in place, so that another view of the run can take over from this one.
 * @param {RunExtras} extras
 * @returns {View<RunReport> & { onKey(event: KeyboardEvent): void }}
 */
export function runView(report, choices, { besideTitle, belowTrouble, transcript }) {
  /** @type {RunActions} */
  const actions = {
    select(agent) {
      choices.selectedId = agent?.id
      updateViews()
      details.element.scrollTop = 0
    },
    close() {
      const hadFocus = details.element.contains(document.activeElement)
      actions.select(undefined)
      if (hadFocus) /** @type {HTMLElement | null} */ (list.element.querySelector('.scroller'))?.focus({ preventScroll: true })
    },
    filter(change) {
      Object.assign(choices.filter, change)
      updateViews()
    },
  }
  const [search, list, details] = [filterView(actions), listView(actions), detailsView(actions, transcript)]
  const [summary, trouble] = [summaryView(besideTitle), troubleView(actions)]
  const body = [
    gridView(actions),
    branchView(actions),
    timelineView(actions),
    list,
    reportCard(({ result, earlierResult: earlier }) => titledValue('h2', earlier ? words.resultOf(earlier.attempt) : words.result, earlier ? earlier.value : result)),
    reportCard(({ totals: { models } }) => models.length > 1 && titledLines(words.models, models.map(describeModel))),
    reportCard(({ waits }) => titledLines(words.waits, waits.map(describeWait))),
    logView(),
    reportCard(({ args }) => titledValue('h2', words.args, isEmptyObject(args) ? null : args)),
  ]

  function updateViews() {
    const { filter, selectedId } = choices
    const selected = report.agents.find(agent => agent.id === selectedId)
    const state = { report, filter, selected, matches: matching(report.agents, filter), now: report.attempts.at(-1)?.updatedAt ?? 0 }
    columns.classList.toggle('with-changes', report.agents.some(hasChanges))
    for (const view of [summary, trouble, search, ...body, details]) view.update(state)
  }

  const columns = h('div', 'columns', h('div', 'stack', ...body.map(view => view.element)), details.element)
  updateViews()
  return {
    element: h('main', 'run', summary.element, trouble.element, belowTrouble ?? '', search.element, columns),
    update(newer) {
      report = newer
      updateViews()
    },
    onKey(event) {
      if (event.target instanceof Element && event.target.closest('input, textarea, select, dialog')) return
      if (event.key === 'Escape') actions.close()
      if (event.key === '/') {
        event.preventDefault()
        search.element.querySelector('input')?.focus()
      }
    },
  }
}

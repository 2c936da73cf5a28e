import { checkBody, verdictView } from './checks.js'
import { card, h, lazyDetails, paged } from './dom.js'
import { formatCount, formatDuration, formatTime, shortCommit } from './format.js'
import { el, render } from './render.js'
import { copyOf, factTable, sectionView } from './section.js'
import { words } from './words.js'

const BATCHES_AT_ONCE = 20
const WAITING_SHOWN = 50

/** Git allows `$`, `;` and quotes in a branch's name. @param {string} text */
const shellQuoted = text => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`)

/** @param {RunBranch} branch */
function branchFacts({ name, base, check, setup, landed, waiting }) {
  const review = base && landed > 0 ? `git log --stat ${shellQuoted(`${shortCommit(base)}..${name}`)}` : null
  return [
    el('div', 'line', el('code', 'branch-name', name), el('b', {}, words.landedCount(landed)), el('span', 'muted', words.waitingCount(formatCount(waiting)))),
    factTable([[words.base, base && shortCommit(base)], [words.checkKinds.runCheck, check], [words.setup, setup]]),
    review && el('p', 'line', el('span', 'muted', words.review), el('code', 'text', review), copyOf(review)),
  ]
}

/** The run's branch and its queue. @param {RunActions} actions @returns {View} */
export function branchView(actions) {
  /** @type {RunAgent[]} */
  let agents = []
  /** @param {string[]} ids */
  const agentButtons = ids => paged('line agent-buttons', ids, id => {
    const find = () => agents.find(agent => agent.id === id)
    // A resumed script may no longer make the call.
    const label = find()?.label
    return h('button', { disabled: label === undefined, onclick: () => actions.select(find()) }, label ?? id)
  })
  const views = [
    sectionView(h('div', 'stack'), ({ report: { branch } }) => branch && branchFacts(branch)),
    sectionView(h('div', 'waiting-changes'), () => {
      const waiting = agents.filter(agent => agent.waiting).slice(0, WAITING_SHOWN)
      const buttons = waiting.map(agent => el('button', { key: agent.id, onclick: () => actions.select(agent) }, agent.label))
      return waiting.length > 0 && [el('h3', {}, words.waiting), el('div', 'line agent-buttons', buttons)]
    }),
    batchesView(agentButtons),
  ]
  const element = card(words.branch, ...views.map(view => view.element))
  element.classList.add('branch')
  return {
    element,
    update(state) {
      agents = state.report.agents
      element.hidden = !state.report.branch
      for (const view of views) view.update(state)
    },
  }
}

/**
 * What the queue has tried, newest first. A report only ever gains batches, so each is drawn once and stays open.
 * @param {(ids: string[]) => HTMLElement} agentButtons @returns {View}
 */
function batchesView(agentButtons) {
  const [note, rows] = [h('span', 'muted'), h('div', 'batches')]
  const element = h('div', {}, h('div', 'line', h('h3', {}, words.batches), note), rows)
  let drawn = 0

  /** @param {RunBatch} batch */
  const batchView = ({ at, durationMs, tip, changes, check }) => lazyDetails(
    [
      h('span', {}, changes.length > 0 ? words.changeCount(changes.length) : words.tipAlone),
      h('span', 'muted', `${formatTime(at)}  ·  ${formatDuration(durationMs)}`),
      verdictView(check),
    ],
    () => [h('p', 'muted', words.onTip(shortCommit(tip))), agentButtons(changes.map(change => change.call)), ...(check ? checkBody(check) : [])],
  )

  return {
    element,
    update({ report }) {
      const batches = report.branch?.batches ?? []
      element.hidden = batches.length === 0
      if (batches.length <= drawn) return
      rows.prepend(paged('', batches.slice(drawn).reverse(), batchView, BATCHES_AT_ONCE))
      drawn = batches.length
      const failed = batches.filter(batch => batch.check?.passed === false).length
      render(note, words.batchTotals(formatCount(drawn), formatCount(failed), formatDuration(batches.reduce((sum, batch) => sum + batch.durationMs, 0))))
    },
  }
}

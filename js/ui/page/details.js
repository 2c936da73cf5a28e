import { badge, copyButton, h, redrawn } from './dom.js'
import { formatCount, formatDuration, formatDateTime, toneOf } from './format.js'
import { plainText, valueView } from './value.js'
import { words } from './words.js'

/** A value under a title, or nothing for null. @param {'h2' | 'h3'} level @param {string} title @param {unknown} value */
function titledValue(level, title, value) {
  return value === null ? [] : [h('div', 'line spread', h(level, {}, title), copyButton(() => plainText(value))), valueView(value)]
}

/** @param {RunAgent} agent */
function factsOf({ phase, attempt, startedAt, durationMs, tokens, base, branch }) {
  const hasEnded = durationMs !== null
  const facts = [
    [words.phase, phase],
    [words.started, startedAt === null ? null : formatDateTime(startedAt)],
    [words.attempt, attempt > 1 ? String(attempt) : null],
    [words.time, hasEnded ? formatDuration(durationMs) : null],
    [words.tokensIn, hasEnded ? `${formatCount(tokens.input)} (${words.cached(formatCount(tokens.cached))})` : null],
    [words.tokensOut, hasEnded ? formatCount(tokens.output) : null],
    [words.base, base],
    [words.branch, branch],
  ]
  return h('dl', {}, ...facts.flatMap(([name, fact]) => (name && fact ? [h('dt', {}, name), h('dd', {}, fact)] : [])))
}

/** The details of the selected agent. @param {RunActions} actions @param {(agent: RunAgent) => Node} [transcript] */
export function detailsView(actions, transcript) {
  return redrawn(h('aside', { className: 'card details', ariaLabel: words.details }), state => state.selected, agent => {
    if (!agent) return [h('p', 'muted hint', words.hint)]
    return [
      h('div', 'line spread', badge(toneOf(agent)), h('button', { className: 'quiet', onclick: () => actions.select(undefined) }, words.close)),
      h('h2', {}, agent.label),
      ...(agent.error === null ? [] : [h('pre', 'error', agent.error)]),
      factsOf(agent),
      ...(transcript && agent.transcript ? [transcript(agent)] : []),
      ...titledValue('h3', words.answer, agent.answer),
      ...titledValue('h3', words.prompt, agent.prompt),
      ...titledValue('h3', words.transcript, transcript ? null : agent.transcript),
    ]
  })
}

/** A card for one of the run's own values. @param {string} title @param {(report: RunReport) => unknown} pick */
export function valueCard(title, pick) {
  return redrawn(h('section', 'card'), state => pick(state.report), value => titledValue('h2', title, value))
}

import { checksView } from './checks.js'
import { diffView } from './diff.js'
import { badge, copyButton, factList, h, redrawn } from './dom.js'
import { formatCost, formatCount, formatDuration, formatDateTime, formatLines, hasChanges, shortCommit, toneOf } from './format.js'
import { outputView, plainText, valueView } from './value.js'
import { words } from './words.js'

/**
 * A value under a title, or nothing for null.
 * @template Value
 * @param {'h2' | 'h3'} level @param {string} title @param {Value | null} value @param {(value: Value) => Node} draw
 */
function titledValue(level, title, value, draw = valueView) {
  return value === null ? [] : [h('div', 'line spread', h(level, {}, title), copyButton(() => plainText(value))), draw(value)]
}

/** @param {RunAgent} agent */
function factsOf(agent) {
  const { phase, attempt, startedAt, durationMs, tokens, cost, provider, model, base, branch, command, tries, commit, files } = agent
  const hasEnded = durationMs !== null
  const isBilled = hasEnded && !command
  return factList([
    [words.phase, phase],
    [words.model, model === null ? null : `${provider}/${model}`],
    [words.started, startedAt === null ? null : formatDateTime(startedAt)],
    [words.attempt, attempt > 1 ? String(attempt) : null],
    [words.time, hasEnded ? formatDuration(durationMs) : null],
    [words.tokensIn, isBilled ? `${formatCount(tokens.input)} (${words.cached(formatCount(tokens.cached))})` : null],
    [words.tokensOut, isBilled ? formatCount(tokens.output) : null],
    [words.cost, isBilled ? formatCost(cost) : null],
    [words.tries, hasChanges(agent) ? String(tries) : null],
    [words.base, base],
    [words.branch, branch],
    [words.commit, commit],
    [words.change, files > 0 ? `${words.fileCount(files)}  ·  ${formatLines(agent)}` : null],
  ])
}

/** What became of an agent's commit, unless it has a branch of its own. @param {RunAgent} agent */
function landingOf({ commit, landed, waiting, branch, status }) {
  if (landed) return [h('span', 'badge completed', words.landed)]
  if (waiting) return [h('span', 'badge queued', words.waiting)]
  return commit && !branch && status !== 'running' ? [h('span', 'badge failed', words.notLanded)] : []
}

/** An agent's notes, checks and diff. @param {RunAgent} agent */
function changesOf({ commit, notes, checks, diff, undone, notUndone }) {
  return [
    ...(commit ? [h('p', 'line', h('code', {}, `git show ${shortCommit(commit)}`), copyButton(() => `git show ${shortCommit(commit)}`))] : []),
    ...notes.map(note => h('p', 'remark text', note)),
    ...titledValue('h3', words.notUndone, notUndone.join('\n') || null, outputView),
    ...titledValue('h3', words.undone, undone.join('\n') || null, outputView),
    ...(checks.length > 0 ? [h('h3', {}, words.checks), checksView(checks)] : []),
    ...titledValue('h3', words.diff, diff || null, diffView),
  ]
}

/** A command, how it ended and what it printed. @param {RunAgent} agent */
function commandOf(agent) {
  const command = titledValue('h3', words.command, agent.prompt, text => h('div', 'value text command', text))
  if (agent.answer === null) return command
  const { exitCode, signal, timedOut, truncated, stdout, stderr } = /** @type {CommandAnswer} */ (agent.answer)
  const ending = timedOut ? words.timedOut : exitCode === null ? words.killed(String(signal)) : words.exitCode(exitCode)
  return [
    ...command,
    h('p', exitCode === 0 && !timedOut ? 'muted' : 'error', truncated ? `${ending}  ·  ${words.truncated}` : ending),
    ...titledValue('h3', words.stdout, stdout || null, outputView),
    ...titledValue('h3', words.stderr, stderr || null, outputView),
  ]
}

/** The details of the selected agent. @param {RunActions} actions @param {(agent: RunAgent) => Node} [transcript] */
export function detailsView(actions, transcript) {
  return redrawn(h('aside', { className: 'card details', ariaLabel: words.details }), state => state.selected, agent => {
    if (!agent) return [h('p', 'muted hint', words.hint)]
    return [
      h('div', 'line spread', h('span', 'line', badge(toneOf(agent)), ...landingOf(agent)), h('button', { className: 'quiet', onclick: () => actions.select(undefined) }, words.close)),
      h('h2', {}, agent.label),
      ...(agent.error === null ? [] : [h('pre', 'error', agent.error)]),
      factsOf(agent),
      ...(transcript && agent.transcript ? [transcript(agent)] : []),
      ...changesOf(agent),
      ...(agent.command ? commandOf(agent) : [...titledValue('h3', words.answer, agent.answer), ...titledValue('h3', words.prompt, agent.prompt)]),
      ...titledValue('h3', words.transcript, transcript ? null : agent.transcript),
    ]
  })
}

/** A card for one of the run's own values. @param {string} title @param {(report: RunReport) => unknown} pick */
export function valueCard(title, pick) {
  return redrawn(h('section', 'card'), state => pick(state.report), value => titledValue('h2', title, value))
}

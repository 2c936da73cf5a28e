import { checksView } from './checks.js'
import { diffView } from './diff.js'
import { h } from './dom.js'
import { elapsedOf, formatCost, formatCount, formatDuration, formatDateTime, formatLines, hasChanges, isBilled, plainError, shortCommit, toneOf } from './format.js'
import { el, memo } from './render.js'
import { copyOf, factTable, sectionView, statusBadge, titledValue } from './section.js'
import { outputView } from './value.js'
import { words } from './words.js'

/** @param {RunAgent} agent @param {number} now */
function factsOf(agent, now) {
  const { phase, attempt, startedAt, tokens, cost, provider, model, base, branch, tries, retries, commit, files } = agent
  const elapsed = elapsedOf(agent, now)
  return factTable([
    [words.phase, phase],
    [words.model, model === null ? null : `${provider}/${model}`],
    [words.started, startedAt === null ? null : formatDateTime(startedAt)],
    [words.attempt, attempt > 1 ? String(attempt) : null],
    [words.time, elapsed === null ? null : formatDuration(elapsed)],
    [words.tokensIn, isBilled(agent) ? `${formatCount(tokens.input)} (${words.cached(formatCount(tokens.cached))})` : null],
    [words.tokensOut, isBilled(agent) ? formatCount(tokens.output) : null],
    [words.cost, isBilled(agent) ? formatCost(cost) : null],
    [words.retries, retries > 0 ? formatCount(retries) : null],
    [words.tries, hasChanges(agent) ? String(tries) : null],
    [words.base, base],
    [words.branch, branch],
    [words.commit, commit],
    [words.change, files > 0 ? `${words.fileCount(files)}  ·  ${formatLines(agent)}` : null],
  ])
}

/** What became of an agent's commit, unless it has a branch of its own. @param {RunAgent} agent */
function landingOf({ commit, landed, waiting, branch, status }) {
  if (landed) return el('span', 'badge completed', words.landed)
  if (waiting) return el('span', 'badge queued', words.waiting)
  return commit && !branch && status !== 'running' && el('span', 'badge failed', words.notLanded)
}

/**
 * The check that lets a change land is its batch's, not its own. Without it, one that was sent back would end in a failure.
 * @param {RunAgent} agent @param {RunReport} report
 */
function checksOf({ id, checks, landed }, { branch }) {
  const wasSentBack = landed && checks.at(-1)?.passed === false
  const landing = wasSentBack && branch?.batches.findLast(({ changes }) => changes.some(({ call }) => call === id))?.check
  return landing && landing.passed ? [...checks, landing] : checks
}

/** An agent's notes, checks and diff. @param {RunAgent} agent @param {RunCheck[]} checks */
function changesOf({ commit, notes, diff, undone, notUndone }, checks) {
  const show = commit && `git show ${shortCommit(commit)}`
  return [
    show && el('p', 'line', el('code', {}, show), copyOf(show)),
    notes.map(note => el('p', 'remark text', note)),
    titledValue('h3', words.notUndone, notUndone.join('\n') || null, outputView),
    titledValue('h3', words.undone, undone.join('\n') || null, outputView),
    checks.length > 0 && [el('h3', {}, words.checks), checksView(checks)],
    titledValue('h3', words.diff, diff || null, diffView),
  ]
}

/** A command, how it ended and what it printed. @param {RunAgent} agent */
function commandOf(agent) {
  const command = titledValue('h3', words.command, agent.prompt, text => h('div', 'value text command', text))
  if (agent.answer === null) return command
  const { exitCode, signal, timedOut, truncated, stdout, stderr } = /** @type {CommandAnswer} */ (agent.answer)
  const ending = timedOut ? words.timedOut : exitCode === null ? words.killed(String(signal)) : words.exitCode(exitCode)
  return [
    command,
    el('p', exitCode === 0 && !timedOut ? 'muted' : 'error', truncated ? `${ending}  ·  ${words.truncated}` : ending),
    titledValue('h3', words.stdout, stdout || null, outputView),
    titledValue('h3', words.stderr, stderr || null, outputView),
  ]
}

/** @param {RunAgent} agent @param {number} now */
function retryOf({ retry }, now) {
  const when = retry && (retry.at > now ? words.nextTry(Math.ceil((retry.at - now) / 1000)) : words.tryingAgain)
  return retry && el('p', 'remark text', `${when}\n${plainError(retry.cause)}`)
}

/** How it ended before a resume, until it has ended again. @param {RunAgent} agent */
function earlierOf({ id, earlier }) {
  if (!earlier) return null
  // Each update of the agent has a new copy of the same answer.
  return memo('earlier', [id, earlier.attempt], () =>
    el('div', 'stack', titledValue('h3', words.inAttempt(earlier.attempt), earlier.error === null ? earlier.answer : plainError(earlier.error))))
}

/** The details of the selected agent. @param {RunActions} actions @param {RunExtras['transcript']} transcript */
export function detailsView(actions, transcript) {
  return sectionView(h('aside', { className: 'card details', ariaLabel: words.details }), ({ selected: agent, now, report }) => {
    if (!agent) return el('p', 'muted hint', words.hint)
    return el('div', { key: agent.id, className: 'stack' },
      el('div', 'line spread', el('span', 'line', statusBadge(toneOf(agent)), landingOf(agent)), el('button', { className: 'quiet', onclick: actions.close }, words.close)),
      el('h2', {}, agent.label),
      agent.error !== null && el('pre', 'error', plainError(agent.error)),
      retryOf(agent, now),
      factsOf(agent, now),
      agent.transcript && transcript?.(agent),
      changesOf(agent, checksOf(agent, report)),
      earlierOf(agent),
      agent.command ? commandOf(agent) : [titledValue('h3', words.answer, agent.answer), titledValue('h3', words.prompt, agent.prompt)],
      titledValue('h3', words.transcript, transcript ? null : agent.transcript),
    )
  })
}

// The side panel of a session: its goal, tasks, jobs, subagents and standing approvals.
import { el } from '../page/render.js'
import { send } from './api.js'
import { translateApproval } from './server-text.js'
import { text } from './text.js'
import { showTranscript } from './transcript.js'
import { button } from './widgets.js'

/** @import { Content } from '../page/render.js' */

const TONES = {
  pending: 'queued', in_progress: 'running', completed: 'completed', running: 'running', stopping: 'unfinished', killed: 'unfinished',
  failed: 'failed', idle: 'completed', active: 'running', paused: 'queued', blocked: 'failed', complete: 'completed',
}

/** @param {unknown} key @param {keyof typeof TONES} status @param {...Content} body */
const line = (key, status, ...body) => el('li', { key, className: TONES[status], title: text().statuses[status] }, body)

/** @param {NonNullable<SessionState['goal']>} progress */
function goalLine({ goal, roundsStarted }) {
  const facts = [text().statuses[goal.phase], `${text().round} ${roundsStarted} / ${goal.maxGoalRounds}`, goal.blockedReason?.message]
  return line('goal', goal.phase, el('span', {}, goal.objective, el('small', {}, facts.filter(Boolean).join(' · '))))
}

/** @param {string} path The session's route. @param {SessionState} state */
export function panelView(path, { goal, todos, jobs, subagents, approvals }) {
  const stop = (/** @type {string} */ id) => button(text().stop, `stop job ${id}`, () => send('POST', path, { killJob: id }), 'quiet')
  /** @type {[string, Content[]][]} */
  const sections = [
    [text().goal, goal ? [goalLine(goal)] : []],
    [text().todos, todos.map(({ status, content }) => line(content, status, el('span', {}, content)))],
    [text().jobs, jobs.map(({ id, status, label }) => line(id, status, el('code', {}, label), status === 'running' && stop(id)))],
    [text().subagents, subagents.map(({ id, status, label }) => line(id, status, button(label, 'transcript', () => showTranscript(label, `${path}/agents/${id}`), 'link')))],
    [text().allowed, approvals.map(pattern => el('li', 'completed', el('code', {}, translateApproval(pattern).replaceAll('`', ''))))],
  ]
  const shown = sections.filter(([, lines]) => lines.length > 0)
  return shown.length > 0 && el('aside', 'panel', shown.map(([title, lines]) => el('section', { key: title }, el('h2', {}, title), el('ul', {}, lines))))
}

// The side panel of a session: its goal, tasks, jobs and subagents.
import { h } from '../page/dom.js'
import { send } from './api.js'
import { button } from './controls.js'
import { text } from './text.js'
import { showTranscript } from './transcript.js'

const TONES = {
  pending: 'queued', in_progress: 'running', completed: 'completed', running: 'running', stopping: 'unfinished', killed: 'unfinished',
  failed: 'failed', idle: 'completed', active: 'running', paused: 'queued', blocked: 'failed', complete: 'completed',
}

/** @param {keyof typeof TONES} status @param {...(Node | string)} body */
const line = (status, ...body) => h('li', { className: TONES[status], title: status.replace('_', ' ') }, ...body)

/** @param {string} title @param {HTMLElement[]} lines */
const section = (title, lines) => (lines.length > 0 ? [h('section', {}, h('h2', {}, title), h('ul', {}, ...lines))] : [])

/** @param {NonNullable<SessionState['goal']>} progress */
function goalLine({ goal, roundsStarted }) {
  const facts = [text().goalPhases[goal.phase], `${text().round} ${roundsStarted} / ${goal.maxGoalRounds}`, goal.blockedReason?.message]
  return line(goal.phase, h('span', {}, goal.objective, h('small', {}, facts.filter(Boolean).join(' · '))))
}

/** @param {string} path The session's route. */
export function panelView(path) {
  const element = h('aside', { className: 'panel', hidden: true })
  let drawn = ''
  return {
    element,
    /** @param {SessionState} state */
    update({ goal, todos, jobs, subagents }) {
      const key = JSON.stringify([goal, todos, jobs, subagents])
      if (key === drawn) return
      drawn = key
      const stop = (/** @type {string} */ id) => button(text().stop, () => send('POST', path, { killJob: id }), 'quiet')
      element.replaceChildren(
        ...section(text().goal, goal ? [goalLine(goal)] : []),
        ...section(text().todos, todos.map(({ status, content }) => line(status, h('span', {}, content)))),
        ...section(text().jobs, jobs.map(({ id, status, label }) => line(status, h('code', {}, label), status === 'running' ? stop(id) : ''))),
        ...section(text().subagents, subagents.map(({ id, status, label }) => line(status, button(label, () => showTranscript(label, `${path}/agents/${id}`), 'link')))),
      )
      element.hidden = !element.hasChildNodes()
    },
  }
}

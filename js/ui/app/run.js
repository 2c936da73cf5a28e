// One run, live, in the views that `workflow show --html` has.
import { h } from '../page/dom.js'
import { plainError } from '../page/format.js'
import { render } from '../page/render.js'
import { noChoices, runView } from '../page/run.js'
import { follow, isOnline, send } from './api.js'
import { baseName } from './controls.js'
import { resumeForm } from './resume.js'
import { text } from './run-text.js'
import { applyUpdate, later } from './run-updates.js'
import { showTranscript } from './transcript.js'
import { mount } from './view.js'
import { button, errorCard } from './widgets.js'

const TICK_MS = 1000

/** @type {Map<string, RunChoices>} By run, so that they outlast a change of screen, language or theme. */
const choicesByRun = new Map()

/** @type {Route} */
export async function runScreen(main, signal, id) {
  const path = `runs/${id}`
  const choices = choicesByRun.get(id) ?? noChoices()
  choicesByRun.set(id, choices)
  /** @type {Required<RunExtras>} */
  const extras = {
    besideTitle: h('div', 'run-controls'),
    belowTrouble: h('div', 'run-resume'),
    transcript: ({ label, transcript }) =>
      button(text().showTranscript, 'transcript', () => showTranscript(label, `${path}/agents/${baseName(transcript ?? '').replace(/\.jsonl$/, '')}`)),
  }
  /** @type {ReturnType<typeof runView> | undefined} */ let view
  /** @type {RunReport | undefined} */ let report
  /** @type {string | undefined} Why the run cannot be shown. */ let closed
  /** The times at which the report came, and at which it was last known to hold. */
  let [receivedAt, confirmedAt] = [0, 0]
  /** The attempt that has been asked to stop. */
  let stopping = NaN

  /** @param {RunReport} running */
  function stopButton({ attempts }) {
    const stop = () => send('POST', `${path}/stop`).then(() => (stopping = attempts.length))
    return button(stopping === attempts.length ? text().stopping : text().stop, 'run', stop)
  }

  const resume = resumeForm(path, signal, () => draw())
  const draw = mount(main, signal, () => {
    if (closed) return errorCard('', plainError(closed))
    if (!report) return null
    if (isOnline()) confirmedAt = Date.now()
    const isUnknown = report.status === 'running' && !isOnline()
    const shown = { ...later(report, confirmedAt - receivedAt), status: isUnknown ? 'unknown' : report.status }
    render(extras.besideTitle, shown.status === 'running' && stopButton(report))
    render(extras.belowTrouble, resume(report))
    if (view) view.update(shown)
    else view = runView(shown, choices, extras)
    view.element.classList.toggle('unconfirmed', isUnknown)
    return view.element
  })

  const clock = setInterval(() => report?.status === 'running' && !document.hidden && draw(), TICK_MS)
  signal.addEventListener('abort', () => clearInterval(clock))
  document.addEventListener('keydown', event => view?.onKey(event), { signal })
  await follow(`${path}/stream?merge=true`, signal, (/** @type {RunUpdate} */ update) => {
    closed = update.closed
    if (closed) [report, view] = [undefined, undefined]
    else report = applyUpdate(report, update)
    receivedAt = confirmedAt = Date.now()
    document.title = report?.name ?? 'qdsh'
    draw()
  })
}

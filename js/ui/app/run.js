// One run, live, in the views that `workflow show --html` has.
import { h } from '../page/dom.js'
import { runView } from '../page/run.js'
import { follow, send } from './api.js'
import { baseName, button, errorCard, form } from './controls.js'
import { text } from './text.js'
import { showTranscript } from './transcript.js'

const LIMITS = /** @type {const} */ (['maxAgents', 'maxTokens', 'maxCost', 'maxFailures'])

/** @param {string} path @param {RunReport} report */
function controls(path, { status, resumeLimits }) {
  if (status === 'running') return [button(text().stop, () => send('POST', `${path}/stop`))]
  if (status === 'completed') return []
  const inputs = LIMITS.map(name => {
    const [label, range] = [text()[name], name === 'maxCost' ? { min: '0', step: 'any' } : { min: '1' }]
    return h('input', { type: 'number', ...range, value: String(resumeLimits[name] ?? ''), placeholder: label, ariaLabel: label, title: label })
  })
  const limits = () => Object.fromEntries(LIMITS.map((name, index) => [name, inputs[index].value ? inputs[index].valueAsNumber : null]))
  const resume = () => send('POST', `${path}/resume`, limits())
  return [form(text().resume, resume, submit => (status === 'stopped' ? [...inputs, submit] : [submit]), 'inline')]
}

/** @type {Route} */
export async function runScreen(main, signal, id) {
  const [path, bar] = [`runs/${id}`, h('div', 'run-controls')]
  /** @param {RunAgent} agent */
  const transcript = ({ label, transcript: file }) =>
    button(text().showTranscript, () => showTranscript(label, `${path}/agents/${baseName(file ?? '').replace(/\.jsonl$/, '')}`))
  /** @type {ReturnType<typeof runView> | undefined} */
  let view
  /** @type {RunReport | undefined} */
  let shown
  await follow(`${path}/stream`, signal, (/** @type {{ report: RunReport, changed: [number, RunAgent][], closed?: string }} */ { report, changed, closed }) => {
    if (closed) return main.replaceChildren(errorCard('', closed))
    report.agents = shown?.agents.slice(0, report.totals.agents) ?? []
    for (const [index, agent] of changed) report.agents[index] = agent
    if (report.status !== shown?.status || report.resume !== shown.resume) bar.replaceChildren(...controls(path, report))
    shown = report
    document.title = report.name
    if (view) view.update(report)
    view ??= runView(report, transcript)
    if (!view.element.isConnected) main.replaceChildren(bar, view.element)
    document.addEventListener('keydown', view.onKey, { signal })
  })
}

// Resuming a run: what would run again and why, the limits that it needs, and the button.
import { formatCost, formatCount, formatLimit } from '../page/format.js'
import { el } from '../page/render.js'
import { words } from '../page/words.js'
import { get, send } from './api.js'
import { text } from './run-text.js'
import { errorCard, field, form, submit } from './widgets.js'

const SHOWN_LABELS = 8
const LIMITS = /** @type {const} */ (['maxAgents', 'maxTokens', 'maxCost', 'maxFailures'])

/** @typedef {Partial<Record<LimitName, string>>} TypedLimits */

/** @param {number} count @param {string} what @param {{ label: string }[]} agents */
function previewRow(count, what, agents = []) {
  const more = agents.length > SHOWN_LABELS ? ` ${text().andMore(formatCount(agents.length - SHOWN_LABELS))}` : ''
  const labels = agents.slice(0, SHOWN_LABELS).map(agent => agent.label).join(', ') + more
  return count > 0 && el('li', {}, el('b', {}, formatCount(count)), el('div', {}, what, el('small', 'muted', labels)))
}

/** @param {ResumePreview} preview */
function previewLines({ kept, willRun, mayRun, mayCost, scriptChanged, error }) {
  return [
    scriptChanged && el('p', {}, text().scriptChanged),
    el('ul', {},
      [...Map.groupBy(willRun, agent => agent.reason)].map(([reason, agents]) => previewRow(agents.length, text().reasons[reason], agents)),
      previewRow(mayRun.length, mayCost ? `${text().mayRun} ${text().lastCost(formatCost(mayCost))}` : text().mayRun, mayRun),
      previewRow(kept, text().kept)),
    willRun.length > 0 && el('p', 'muted', text().mayAskMore),
    error && errorCard(text().wouldFail, error),
  ]
}

/** A field for each limit, filled in where the run has reached it. @param {RunReport} report @param {TypedLimits} typed */
const limitFields = ({ limits, resumeLimits }, typed) =>
  el('div', 'limits', LIMITS.map(name => {
    const [suggested, range] = [resumeLimits[name], name === 'maxCost' ? { min: '0', step: 'any' } : { min: '1' }]
    const oninput = (/** @type {Event} */ event) => (typed[name] = /** @type {HTMLInputElement} */ (event.target).value)
    return field(words.limits[name],
      el('input', { type: 'number', ...range, value: typed[name] ?? String(suggested ?? ''), placeholder: String(limits[name] ?? ''), oninput }),
      suggested !== null && el('small', 'muted', text().suggested(formatLimit(name, suggested))))
  }))

/** @param {RunReport} report @param {TypedLimits} typed */
function chosenLimits({ limits, resumeLimits }, typed) {
  return Object.fromEntries(LIMITS.map(name => {
    const [reached, suggested] = [limits[name] ?? 0, resumeLimits[name]]
    const chosen = typed[name] === '' ? null : typed[name] ? Number(typed[name]) : suggested
    // Failures are counted afresh in each attempt, so their limit may stay.
    if (suggested !== null && name !== 'maxFailures' && (chosen ?? 0) <= reached) {
      throw new Error(text().raise(words.limits[name], formatLimit(name, reached), formatLimit(name, suggested)))
    }
    return [name, chosen]
  }))
}

/**
 * Gives a function from the latest report to the form, or to nothing if the run cannot be resumed.
 * @param {string} path @param {AbortSignal} signal @param {() => void} draw
 */
export function resumeForm(path, signal, draw) {
  /** @type {{ attempts: number, typed: TypedLimits, preview?: ResumePreview, fault?: string } | undefined} */
  let known
  let isShown = false

  /** @param {NonNullable<typeof known>} into */
  async function loadPreview(into) {
    const failed = (/** @type {Error} */ error) => ({ preview: undefined, fault: error.message })
    Object.assign(into, await get(`${path}/resume`, {}, signal).then(preview => ({ preview, fault: undefined }), failed))
    if (!signal.aborted) draw()
  }
  // The script may have been edited in another window.
  addEventListener('focus', () => void (isShown && known && loadPreview(known)), { signal })

  return (/** @type {RunReport} */ report) => {
    isShown = report.resume !== null
    if (!isShown) return null
    if (known?.attempts !== report.attempts.length) void loadPreview((known = { attempts: report.attempts.length, typed: {} }))
    const { typed, preview, fault } = known
    return form('run', () => send('POST', `${path}/resume`, chosenLimits(report, typed)), 'card resume-form',
      el('h2', {}, text().preview),
      el('div', 'stack', preview ? previewLines(preview) : fault ? errorCard(text().noPreview, fault) : el('p', 'muted pulse', text().previewing)),
      report.status === 'stopped' && limitFields(report, typed),
      (preview || fault) && submit(text().resume, 'run'))
  }
}

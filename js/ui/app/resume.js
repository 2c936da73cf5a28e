// Resuming a run: what would run again and why, the limits that it needs, and the button.
import { formatCost, formatCount, formatLimit } from '../page/format.js'
import { el } from '../page/render.js'
import { words } from '../page/words.js'
import { get, send } from './api.js'
import { text } from './run-text.js'
import { errorCard, field, form, submit } from './widgets.js'

const SHOWN_LABELS = 8
const LIMITS = /** @type {const} */ (['maxAgents', 'maxTokens', 'maxCost', 'maxFailures'])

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
    error && errorCard(text().wouldFail, error),
  ]
}

/** A field for each limit, filled in where the run has reached it. @param {RunReport} report */
const limitFields = ({ limits, resumeLimits, attempts }) =>
  el('div', { key: `limits ${attempts.length}`, className: 'limits' }, LIMITS.map(name => {
    const [suggested, range] = [resumeLimits[name], name === 'maxCost' ? { min: '0', step: 'any' } : { min: '1' }]
    return field(words.limits[name],
      el('input', { type: 'number', name, ...range, defaultValue: String(suggested ?? ''), placeholder: String(limits[name] ?? '') }),
      suggested !== null && el('small', 'muted', text().suggested(formatLimit(name, suggested))))
  }))

/** @param {HTMLFormElement} filled @param {RunReport} report */
function chosenLimits(filled, { limits, resumeLimits }) {
  const typed = new FormData(filled)
  return Object.fromEntries(LIMITS.map(name => {
    const [chosen, reached, suggested] = [typed.get(name) ? Number(typed.get(name)) : null, limits[name] ?? 0, resumeLimits[name]]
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
  /** @type {{ attempts: number, preview?: ResumePreview, fault?: string } | undefined} */
  let known

  /** @param {NonNullable<typeof known>} into */
  async function loadPreview(into) {
    const failed = (/** @type {Error} */ error) => ({ preview: undefined, fault: error.message })
    Object.assign(into, await get(`${path}/resume`, {}, signal).then(preview => ({ preview, fault: undefined }), failed))
    if (!signal.aborted) draw()
  }
  // The script may have been edited in another window.
  addEventListener('focus', () => void (known && loadPreview(known)), { signal })

  return (/** @type {RunReport} */ report) => {
    if (report.resume === null) return (known = undefined)
    if (known?.attempts !== report.attempts.length) void loadPreview((known = { attempts: report.attempts.length }))
    const { preview, fault } = known
    return form('run', filled => send('POST', `${path}/resume`, chosenLimits(filled, report)), 'card resume-form',
      el('h2', {}, text().preview),
      el('div', 'stack', preview ? previewLines(preview) : fault ? errorCard(text().noPreview, fault) : el('p', 'muted pulse', text().previewing)),
      report.status === 'stopped' && limitFields(report),
      (preview || fault) && submit(text().resume, 'run'))
  }
}

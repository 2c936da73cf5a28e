// What became of a change to the settings. A refusal stays beside its form, since it may take a while to act on.
import { el } from '../page/render.js'
import { toast } from './controls.js'
import { readable, text } from './settings-text.js'
import { redraw } from './view.js'
import { button, modal } from './widgets.js'

/** @param {string} lead @param {string} fault */
export const faultView = (lead, fault) => el('div', { className: 'setting-fault', role: 'alert' }, lead && el('p', {}, lead), el('pre', 'error', readable(fault)))

/** The state of one form's latest request. */
export class Feedback {
  /** @type {{ progress?: string, lead?: string, fault?: string }} */
  #state = {}

  /**
   * Runs `request`, and shows `progress` meanwhile or `lead` with its error. Resolves to whether it succeeded.
   * @param {() => Promise<unknown>} request
   */
  async track(request, { progress = text().checking, lead = text().notSaved } = {}) {
    this.#state = { progress }
    // An earlier "Saved." must not seem to answer this request.
    document.querySelector('.toast.done')?.remove()
    redraw()
    try {
      await request()
      this.#state = {}
    } catch (/** @type {any} */ error) {
      // Without an answer, nobody knows whether the server made the change.
      this.#state = { lead: error.refused ? lead : '', fault: error.message }
    }
    redraw()
    return this.#state.fault === undefined
  }

  view() {
    const { progress, lead = '', fault } = this.#state
    return fault === undefined ? progress && el('small', { role: 'status' }, progress) : faultView(lead, fault)
  }
}

/**
 * Asks before removing `name`.
 * @param {string} name @param {string} consequence @param {() => Promise<unknown>} remove
 * @param {() => Promise<string>} confirm Reloads, and gives the message that says what now holds.
 */
export function askToRemove(name, consequence, remove, confirm) {
  const feedback = new Feedback()
  async function run() {
    if (!(await feedback.track(remove, { lead: text().notRemoved }))) return
    dialog.close()
    toast(await confirm(), 'done')
  }
  const dialog = modal(`${text().remove} ${name}`, close => [
    el('p', 'muted', consequence),
    feedback.view(),
    el('div', 'actions', plainButton(text().cancel, close), button(text().remove, `remove ${name}`, run, 'button primary')),
  ])
}

/** A button that sends nothing, and so is never busy. @param {string} label @param {() => void} onclick */
export const plainButton = (label, onclick, className = 'button') => el('button', { type: 'button', className, onclick }, label)

/** Loads now, and again whenever the user comes back, perhaps from editing a file. @param {AbortSignal} signal @param {() => Promise<unknown>} load */
export function keepLoaded(signal, load) {
  const feedback = new Feedback()
  const refresh = () => void feedback.track(load, { progress: text().loading, lead: '' })
  addEventListener('focus', refresh, { signal })
  refresh()
  return feedback
}

/** The props of a field whose text lives in `typed[name]`. @param {Record<string, string | undefined>} typed @param {string} name */
export const bound = (typed, name, otherwise = '') => ({
  value: typed[name] ?? otherwise,
  /** @param {Event} event */
  oninput: event => ((typed[name] = /** @type {HTMLInputElement} */ (event.target).value), redraw()),
})

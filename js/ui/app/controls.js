// Shared widgets: buttons, forms, dialogs and toasts.
import { h } from '../page/dom.js'

const TOAST_MS = { error: 12_000, done: 2500 }

/** @param {string} message @param {keyof typeof TOAST_MS} kind */
export function toast(message, kind) {
  const element = h('div', { className: `toast ${kind}`, role: kind === 'error' ? 'alert' : 'status', popover: 'manual', onclick: () => element.remove() }, message)
  document.querySelector('.toast')?.remove()
  document.body.append(element)
  element.showPopover()
  setTimeout(() => element.remove(), TOAST_MS[kind])
}

/** @param {any} error */
export const showError = error => void (error.name === 'AbortError' || toast(error.message, 'error'))

/** A button that is disabled while `act` runs, and shows any error. @param {string} label @param {() => unknown} act */
export function button(label, act, className = 'button') {
  const element = h('button', { type: 'button', className }, label)
  element.onclick = () => void whileBusy(element, act)
  return element
}

/** @param {HTMLButtonElement} element @param {() => unknown} act */
async function whileBusy(element, act) {
  element.disabled = true
  await Promise.resolve().then(act).catch(showError)
  element.disabled = false
}

/** A form that Enter in any field submits. @param {string} label @param {() => unknown} act @param {(submit: HTMLElement) => Node[]} layOut */
export function form(label, act, layOut, className = '') {
  const submit = h('button', 'button primary', label)
  /** @param {Event} event */
  const onsubmit = event => (event.preventDefault(), void whileBusy(submit, act))
  return h('form', { className, onsubmit }, ...layOut(submit))
}

/** @param {string} label @param {...(Node | string)} controls */
export const field = (label, ...controls) => h('label', 'field', h('span', {}, label), ...controls)

/** @param {string[]} values @param {string} chosen It is offered even if it is not among `values`. */
export const select = (values, chosen) => h('select', {}, ...[...new Set([...values, chosen])].map(value => h('option', { value, selected: value === chosen }, value)))

let lists = 0

/** A text input with suggestions. @param {string} value @param {string[]} suggestions */
export function combo(value, suggestions) {
  const [input, list] = [h('input', { value, spellcheck: false, autocomplete: 'off' }), h('datalist', { id: `list${++lists}` })]
  input.setAttribute('list', list.id)
  /** @param {string[]} values */
  const suggest = values => list.replaceChildren(...values.map(option => h('option', { value: option })))
  suggest(suggestions)
  return { input, list, suggest }
}

/** A dialog that removes itself when it closes. @param {string} title @param {...Node} body */
export function dialog(title, ...body) {
  // The title takes the focus, so that a key meant for the message box cannot press a button.
  const element = h('dialog', { ariaLabel: title }, h('h2', { tabIndex: -1, autofocus: true }, title), ...body)
  element.addEventListener('close', () => element.remove())
  return element
}

/** A dialog that opens at once, over everything. @param {string} title @param {...Node} body */
export function modal(title, ...body) {
  const element = document.body.appendChild(dialog(title, ...body))
  element.showModal()
  return element
}

/** @param {string} lead @param {string} fault */
export const errorCard = (lead, fault) => h('section', { className: 'card fault', role: 'alert' }, ...(lead ? [h('p', {}, lead)] : []), h('pre', 'error', fault))

/** @param {string} path */
export const baseName = path => path.split('/').findLast(Boolean) ?? path

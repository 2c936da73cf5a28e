// Toasts, and the forms in which paths and untrusted text are shown.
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

/** @param {string} path */
export const baseName = path => path.split(/[/\\]/).findLast(Boolean) ?? path

// oxlint-disable-next-line no-control-regex
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g

/** Writes out the characters that a browser would hide, or reorder a line for. @param {string} text */
export const visible = text =>
  text.replaceAll('\r\n', '\n').replace(UNSEEN, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)

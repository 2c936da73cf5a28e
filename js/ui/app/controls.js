// Toasts, and the short name of a path.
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
export const baseName = path => path.split('/').findLast(Boolean) ?? path

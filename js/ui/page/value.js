import { h } from './dom.js'
import { formatCount } from './format.js'
import { words } from './words.js'

const ENTRIES_AT_ONCE = 50
const OPEN_DEPTH = 3

/**
 * Any JSON value, as a collapsible tree. Text keeps its line breaks, and nothing is built before it is opened.
 * @param {unknown} value
 */
export function valueView(value) {
  return h('div', 'value', isBranch(value) ? entriesView(value, 1) : leafView(value))
}

/** @param {unknown} value @returns {value is object} */
const isBranch = value => typeof value === 'object' && value !== null && Object.keys(value).length > 0

/** @param {unknown} value */
const leafView = value => (typeof value === 'string' && value ? h('span', 'text', value) : h('span', 'literal', JSON.stringify(value)))

/** @param {object} value @param {number} depth */
function entriesView(value, depth) {
  const entries = Object.entries(value)
  const isOpen = depth < OPEN_DEPTH && entries.length <= 8
  const more = h('button', { className: 'quiet', onclick: () => extend() })
  const extend = () => {
    more.before(...entries.splice(0, ENTRIES_AT_ONCE).map(([key, item]) => entryView(key, item, depth, isOpen)))
    more.textContent = words.more(formatCount(entries.length))
    more.hidden = entries.length === 0
  }
  const element = h('div', 'entries', more)
  extend()
  return element
}

/** @param {string} key @param {unknown} value @param {number} depth @param {boolean} open @returns {HTMLElement} */
function entryView(key, value, depth, open) {
  const name = h('span', 'key', key)
  if (!isBranch(value)) return h('div', 'entry', name, leafView(value))
  const preview = `${Array.isArray(value) ? `(${value.length}) ` : ''}${JSON.stringify(value).slice(0, 160)}`
  const fold = h('details', { open }, h('summary', {}, name, h('span', 'preview', preview)))
  fold.addEventListener('toggle', () => fold.append(entriesView(value, depth + 1)), { once: true })
  return fold
}

/** What the Copy button gives for a value. @param {unknown} value */
export const plainText = value => (typeof value === 'string' ? value : JSON.stringify(value, null, 2))

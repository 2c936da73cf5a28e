import { h, lazyDetails, paged } from './dom.js'
import { plainOutput } from './format.js'

const OPEN_DEPTH = 3
const OUTPUT_LINES_AT_ONCE = 500
/** A line with its end, or as much of a very long one as is quick to lay out. */
const OUTPUT_LINE = /[^\n]{1,400}\n?|\n/gu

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
const leafView = value => (typeof value === 'string' && value ? h('span', 'text', plainOutput(value)) : h('span', 'literal', JSON.stringify(value)))

/** @param {object} value @param {number} depth */
function entriesView(value, depth) {
  const entries = Object.entries(value)
  const isOpen = depth < OPEN_DEPTH && entries.length <= 8
  return paged('entries', entries, ([key, item]) => entryView(key, item, depth, isOpen))
}

/** @param {string} key @param {unknown} value @param {number} depth @param {boolean} open @returns {HTMLElement} */
function entryView(key, value, depth, open) {
  const name = h('span', 'key', key)
  if (!isBranch(value)) return h('div', 'entry', name, leafView(value))
  const preview = `${Array.isArray(value) ? `(${value.length}) ` : ''}${JSON.stringify(value).slice(0, 160)}`
  return Object.assign(lazyDetails([name, h('span', 'preview', preview)], () => [entriesView(value, depth + 1)]), { open })
}

/** What a command printed, which may be megabytes. @param {string} output */
export const outputView = output => paged('value text', plainOutput(output).match(OUTPUT_LINE) ?? [], line => line, OUTPUT_LINES_AT_ONCE)

/** What the Copy button gives for a value. @param {unknown} value */
export const plainText = value => (typeof value === 'string' ? value : JSON.stringify(value, null, 2))

// The parts from which the views of a run are described.
import { copyButton } from './dom.js'
import { el, memo, render } from './render.js'
import { plainText, valueView } from './value.js'
import { words } from './words.js'

/**
 * A view that is patched to what `describe` gives, and hidden while that is nothing.
 * @param {HTMLElement} element @param {(state: RunState) => Drawable} describe @returns {View}
 */
export const sectionView = (element, describe) => ({
  element,
  update(state) {
    render(element, describe(state))
    element.hidden = !element.hasChildNodes()
  },
})

/** @param {RunStatus | AgentTone} status */
export const statusBadge = status => el('span', `badge ${status}`, words.status[status])

/** @param {unknown} value */
export const copyOf = value => memo('copy', [value], () => copyButton(() => plainText(value)))

/** Names and their values, leaving out those with no value. @param {[string, string | null][]} facts */
export const factTable = facts => el('dl', {}, facts.map(([name, fact]) => fact && [el('dt', {}, name), el('dd', {}, fact)]))

/**
 * A value under a title, or nothing for null. What is open in it stays so until the value is another.
 * @template Value
 * @param {'h2' | 'h3'} level @param {string} title @param {Value | null} value @param {(value: Value) => Node} draw
 */
export const titledValue = (level, title, value, draw = valueView) =>
  value !== null && [el('div', 'line spread', el(level, {}, title), copyOf(value)), memo(title, [value], () => draw(value))]

import { formatCount } from './format.js'
import { words } from './words.js'

/**
 * Makes an element. A string among its children becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] A string is its class.
 * @param {...(Node | string)} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag)
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties)
  element.append(...children)
  return element
}

/** @param {string} title @param {...(Node | string)} body */
export const card = (title, ...body) => h('section', 'card', h('h2', {}, title), ...body)

/** A section whose body is built when it is first opened. @param {Node[]} summary @param {() => Node[]} body */
export function lazyDetails(summary, body) {
  const fold = h('details', {}, h('summary', {}, ...summary))
  fold.addEventListener('toggle', () => fold.append(...body()), { once: true })
  return fold
}

/**
 * Draws the first of `items`, and a button for more.
 * @template Item
 * @param {string} className @param {Item[]} items @param {(item: Item) => Node | string} draw
 */
export function paged(className, items, draw, atOnce = 50) {
  const left = [...items]
  const more = h('button', { className: 'quiet', onclick: () => extend() })
  const extend = () => {
    more.before(...left.splice(0, atOnce).map(draw))
    more.textContent = words.more(formatCount(left.length))
    if (left.length === 0) more.remove()
  }
  const element = h('div', className, more)
  extend()
  return element
}

/** @param {() => string} text */
export function copyButton(text) {
  const button = h('button', { className: 'quiet', ariaLive: 'polite' }, words.copy)
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text())
      button.textContent = words.copied
    } catch {
      button.textContent = words.copyFailed
    }
    setTimeout(() => (button.textContent = words.copy), 1500)
  }
  return button
}

/**
 * Gives `parent` exactly `count` children, keeping those that it has.
 * @param {HTMLElement} parent @param {number} count @param {() => HTMLElement} make
 */
export function fitChildren(parent, count, make) {
  for (let have = parent.childElementCount; have < count; have++) parent.append(make())
  for (let have = parent.childElementCount; have > count; have--) parent.lastElementChild?.remove()
  return /** @type {HTMLElement[]} */ ([...parent.children])
}

/**
 * Lets the arrow keys, Home and End move the selection among agents that are laid out in rows of `columns`.
 * @param {KeyboardEvent} event @param {RunAgent[]} agents @param {RunAgent | undefined} selected @param {number} columns
 */
export function agentAfterKey(event, agents, selected, columns) {
  /** @type {Record<string, number>} */
  const steps = {
    ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns,
    PageUp: -10 * columns, PageDown: 10 * columns, Home: -Infinity, End: Infinity,
  }
  const step = steps[event.key]
  if (step === undefined || event.altKey || event.metaKey) return undefined
  event.preventDefault()
  const from = selected ? agents.indexOf(selected) : -1
  const to = from < 0 && event.key !== 'End' ? 0 : from + step
  return agents[Math.max(0, Math.min(agents.length - 1, to))]
}

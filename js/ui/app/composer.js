// The message box, which completes commands and skills.
import { h } from '../page/dom.js'
import { button, showError } from './controls.js'
import { text } from './text.js'

/** @param {HTMLTextAreaElement} input */
function completions(input) {
  const element = h('div', { className: 'completions', role: 'listbox', hidden: true })
  /** @type {Usage[]} */
  let commands = []
  /** @type {Usage[]} */
  let matches = []
  let chosen = 0

  /** @param {Usage} usage */
  function accept({ name }) {
    input.value = `/${name} `
    input.dispatchEvent(new Event('input'))
  }

  function draw() {
    element.hidden = matches.length === 0
    element.replaceChildren(...matches.map((usage, index) => {
      const onmousedown = (/** @type {Event} */ event) => (event.preventDefault(), accept(usage))
      return h('div', { role: 'option', ariaSelected: String(index === chosen), onmousedown }, h('b', {}, `/${usage.name}`), h('code', {}, usage.hint), h('span', {}, usage.description))
    }))
    input.ariaActiveDescendantElement = element.children[chosen] ?? null
    element.children[chosen]?.scrollIntoView({ block: 'nearest' })
  }

  function match() {
    const typed = /^\/(\S*)$/.exec(input.value)?.[1].toLowerCase()
    const position = (/** @type {Usage} */ { name }) => (typed === undefined ? -1 : name.indexOf(typed))
    matches = commands.filter(usage => position(usage) >= 0).sort((one, other) => position(one) - position(other))
    chosen = 0
    draw()
  }

  input.addEventListener('input', match)
  return {
    element,
    /** @param {Usage[]} usages */
    offer: usages => ((commands = usages), match()),
    /** Returns whether the completion list handled the key. @param {KeyboardEvent} event */
    takes({ key, shiftKey }) {
      if (matches.length === 0 || shiftKey) return false
      if (key === 'ArrowDown' || key === 'ArrowUp') chosen = (chosen + (key === 'ArrowUp' ? matches.length - 1 : 1)) % matches.length
      else if (key === 'Escape') matches = []
      else if (key === 'Tab' || (key === 'Enter' && input.value !== `/${matches[chosen].name}`)) accept(matches[chosen])
      else return false
      draw()
      return true
    },
  }
}

/**
 * @param {string} id The key under which the draft is stored, so that it survives a reload.
 * @param {(message: string) => Promise<unknown>} send
 * @param {() => unknown} stop
 */
export function composer(id, send, stop) {
  const key = `draft ${id}`
  const input = h('textarea', { rows: 1, placeholder: text().placeholder, ariaLabel: text().message, value: sessionStorage.getItem(key) ?? '' })
  const [list, choices, stopButton] = [completions(input), h('div', 'choices'), button(text().stop, stop)]
  /** @param {string} value */
  const type = value => ((input.value = value), input.dispatchEvent(new Event('input')))

  async function submit() {
    const message = input.value
    if (!message.trim()) return
    type('')
    await send(message).catch(error => (type(message + input.value), showError(error)))
  }

  input.addEventListener('input', () => sessionStorage.setItem(key, input.value))
  input.onkeydown = event => {
    // Enter also confirms a word in a Chinese input method.
    if (event.isComposing) return
    if (list.takes(event)) return event.preventDefault()
    if (event.key === 'Escape' && !stopButton.hidden) stopButton.click()
    if (event.key !== 'Enter' || event.shiftKey) return
    event.preventDefault()
    submit()
  }
  stopButton.hidden = true
  const sendButton = h('button', { className: 'button primary', onclick: submit }, text().send)
  return { element: h('div', 'composer', list.element, input, h('div', 'bar', choices, stopButton, sendButton)), input, choices, stopButton, offer: list.offer }
}

// The message box.
import { h } from '../page/dom.js'
import { el } from '../page/render.js'
import { completions } from './completions.js'
import { text } from './text.js'
import { mount } from './view.js'

/** Enter and Escape also confirm and cancel a word in an input method. Safari tells only by the key code. @param {KeyboardEvent} event */
export const isComposing = event => event.isComposing || event.keyCode === 229

/**
 * It has a view of its own, so that a key press does not draw the transcript.
 * @param {AbortSignal} signal
 * @param {{ get(): string, set(text: string): void }} typed
 * @param {object} screen
 * @param {() => Usage[]} screen.commands
 * @param {() => string | undefined} screen.workspace
 * @param {() => import('../page/render.js').Content} screen.controls What stands beside the Send button.
 * @param {(line: string) => void} screen.enter
 */
export function composer(signal, typed, screen) {
  const element = h('div', 'composer')
  const input = () => /** @type {HTMLTextAreaElement} */ (element.querySelector('textarea'))
  const list = completions(input, screen, () => draw())

  function submit() {
    const line = typed.get()
    input().focus()
    if (!line.trim()) return
    typed.set('')
    list.close()
    screen.enter(line)
    draw()
  }

  function oninput() {
    typed.set(input().value)
    list.update()
    draw()
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (isComposing(event)) return
    if (list.takes(event)) return event.preventDefault()
    if (event.key !== 'Enter' || event.shiftKey) return
    event.preventDefault()
    submit()
  }

  const closeList = () => (list.close(), draw())
  const draw = mount(element, signal, () => [
    list.view(),
    el('textarea', {
      rows: 1, placeholder: text().placeholder, ariaLabel: text().message, value: typed.get(), attributes: list.inputAttributes(),
      oninput, onkeydown, onblur: closeList, onclick: closeList,
    }),
    el('div', 'bar', screen.controls(), el('button', { className: 'button primary', onclick: submit }, text().send)),
  ])
  return { element, draw, focus: () => input().focus() }
}

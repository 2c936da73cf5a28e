// Completes the command or the `@file` that is being typed.
import { el } from '../page/render.js'
import { get } from './api.js'

/** @typedef {{ text: string, hint?: string, description?: string }} Completion */

const COMMAND = /^\/\S*$/
const MENTION = /(?<=^|\s)@(?:"[^"]*|\S*)$/

/** @param {Usage[]} commands @param {string} word @returns {Completion[]} */
function matchingCommands(commands, word) {
  const typed = word.slice(1).toLowerCase()
  const rank = (/** @type {Usage} */ { name }) => (name === typed ? -1 : name.indexOf(typed))
  const matches = commands.filter(({ name }) => name.includes(typed)).sort((one, other) => rank(one) - rank(other))
  return matches.map(({ name, hint, description }) => ({ text: `/${name}`, hint, description }))
}

/**
 * @param {() => HTMLTextAreaElement} input
 * @param {{ commands: () => Usage[], workspace: () => string | undefined }} source
 * @param {() => void} draw
 */
export function completions(input, source, draw) {
  /** The word before the caret, while it can be completed. */
  let word = ''
  /** @type {Completion[]} */
  let files = []
  let chosen = 0
  const matches = () => (word.startsWith('/') ? matchingCommands(source.commands(), word) : files)

  function close() {
    ;[word, files, chosen] = ['', [], 0]
  }

  async function update() {
    const { value, selectionStart } = input()
    close()
    const asked = (word = (COMMAND.exec(value) ?? MENTION.exec(value.slice(0, selectionStart)))?.[0] ?? '')
    if (!word.startsWith('@')) return
    /** @type {string[]} */
    const found = await get('mentions', { workspace: source.workspace(), typed: word.slice(1) }).catch(() => [])
    if (asked !== word) return
    files = found.map(text => ({ text }))
    draw()
  }

  /** @param {Completion} completion */
  function accept({ text }) {
    const field = input()
    const end = word.startsWith('/') ? word.length : field.selectionStart
    // A folder is only part of a path.
    field.setRangeText(/\/"?$/.test(text) ? text.replace(/"$/, '') : `${text} `, end - word.length, end, 'end')
    field.dispatchEvent(new Event('input'))
  }

  /** Returns whether the list handled the key. @param {KeyboardEvent} event */
  function takes({ key, shiftKey }) {
    const shown = matches()
    if (shown.length === 0 || shiftKey) return false
    const isComplete = chosen === 0 && shown.some(({ text }) => text.toLowerCase() === word.toLowerCase())
    if (key === 'ArrowDown' || key === 'ArrowUp') chosen = (chosen + (key === 'ArrowUp' ? shown.length - 1 : 1)) % shown.length
    else if (key === 'Tab' || (key === 'Enter' && !isComplete)) accept(shown[chosen])
    else if (key === 'Escape' || key === 'ArrowLeft' || key === 'ArrowRight') close()
    else return false
    draw()
    document.getElementById(`completion-${chosen}`)?.scrollIntoView({ block: 'nearest' })
    return key !== 'ArrowLeft' && key !== 'ArrowRight'
  }

  /** @param {Completion} completion @param {number} index */
  function option(completion, index) {
    const onmousedown = (/** @type {Event} */ event) => (event.preventDefault(), accept(completion))
    return el('div', { id: `completion-${index}`, role: 'option', ariaSelected: String(index === chosen), onmousedown },
      el('b', {}, completion.text), el('code', {}, completion.hint), el('span', {}, completion.description))
  }

  return {
    update,
    close,
    takes,
    /** @returns {Record<string, string>} */
    inputAttributes: () => (matches().length > 0 ? { 'aria-activedescendant': `completion-${chosen}` } : {}),
    view: () => matches().length > 0 && el('div', { className: 'completions', role: 'listbox' }, matches().map(option)),
  }
}

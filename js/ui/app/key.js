// A field that takes an API key and never shows one.
import { h } from '../page/dom.js'
import { send } from './api.js'
import { form } from './controls.js'
import { text } from './text.js'

/** @param {string} name @param {string | null} key Null removes it. */
export const storeKey = (name, key) => send('PUT', `keys/${encodeURIComponent(name)}`, key)

/** @param {string} name @param {() => unknown} onSaved */
export function keyForm(name, onSaved) {
  const input = h('input', { type: 'password', required: true, autocomplete: 'off', placeholder: text().paste, ariaLabel: name })
  return form(text().save, () => storeKey(name, input.value).then(onSaved), submit => [input, submit], 'inline')
}

/** A card that asks for the API key, if the chosen model needs one that is not set. @param {Menu} menu @param {() => unknown} onSaved */
export function keyCard({ choices }, onSaved) {
  if (!choices?.missingKey) return []
  return [h('section', 'card', h('h2', {}, text().keyNeeded), h('p', 'muted', h('code', {}, choices.missingKey), ' · ', text().keyHow), keyForm(choices.missingKey, onSaved))]
}

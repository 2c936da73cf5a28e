// Fields that take an API key and never show one.
import { el } from '../page/render.js'
import { send } from './api.js'
import { toast } from './controls.js'
import { Feedback, askToRemove, bound, faultView, plainButton } from './settings-form.js'
import { text } from './settings-text.js'
import { form, submit } from './widgets.js'

/** Keys that are pasted and not saved. They outlive the screen, and are never put in the browser's storage. @type {Record<string, string | undefined>} */
const typed = {}
/** @type {Record<string, Feedback>} */
const feedbacks = {}

/** @param {string} name @param {string | null} key Null removes it. */
const storeKey = (name, key) => send('PUT', `keys/${encodeURIComponent(name)}`, key)

/** @param {string} name @param {() => unknown} onSaved */
function keyForm(name, onSaved) {
  const [action, feedback] = [`key ${name}`, (feedbacks[name] ??= new Feedback())]
  async function save() {
    const key = typed[name] ?? ''
    if (!(await feedback.track(() => storeKey(name, key)))) return
    if (typed[name] === key) delete typed[name]
    await onSaved()
  }
  const input = el('input', { type: 'password', required: true, autocomplete: 'off', placeholder: text().paste, ariaLabel: name, ...bound(typed, name) })
  return [form(action, save, 'inline', input, submit(text().save, action)), feedback.view()]
}

/** A card that asks for the API key, if the chosen model needs one that is not set. @param {Menu} menu @param {() => unknown} onSaved */
export function keyCard({ choices }, onSaved) {
  if (!choices?.missingKey) return null
  const how = el('p', 'muted', el('code', {}, choices.missingKey), ' · ', text().keyHow)
  return el('section', 'card', el('h2', {}, text().keyNeeded), how, keyForm(choices.missingKey, onSaved))
}

/** @param {KeyInfo} key @param {Reload} reload */
function keyRow({ name, source, dotenv, servers }, reload) {
  async function afterRemoval() {
    const other = (await reload()).keys.find(key => key.name === name)?.dotenv
    return other ? text().dotenvTakesOver(other) : text().removed
  }
  const remove = () => askToRemove(name, text().removeKeyHow, () => storeKey(name, null), afterRemoval)
  return el('div', { key: name, className: 'listed key-row' },
    el('span', {},
      el('code', {}, name),
      el('small', source ? 'completed set' : 'queued set', dotenv ? text().inDotenv(dotenv) : text().sources[source ?? 'none']),
      servers.length > 0 && el('small', {}, `${text().sentTo} ${servers.join(', ')}`)),
    source === 'file' && !dotenv && plainButton(text().remove, remove, 'quiet'),
    source !== 'environment' && keyForm(name, () => reload().then(() => toast(text().saved, 'done'))))
}

/** Gives the card's view. @param {Reload} reload */
export function keysCard(reload) {
  /** Saving a key does not move its row to the upper list, since that would lose the focus. @type {Record<string, boolean>} */
  const isListed = {}
  return (/** @type {SettingsInfo} */ { keys, keysFault, providers }) => {
    const named = Object.values(providers).map(({ apiKeyEnv }) => apiKeyEnv)
    /** @param {KeyInfo} key */
    const isInUse = ({ name, source, isMissing }) => (isListed[name] = (isListed[name] ?? source !== null) || isMissing || named.includes(name))
    return el('section', 'card',
      el('h2', {}, text().keys),
      el('p', 'muted', text().keysHow),
      keysFault && faultView('', keysFault),
      el('div', {}, keys.filter(isInUse).map(key => keyRow(key, reload))),
      el('details', {}, el('summary', {}, text().otherKeys), keys.filter(key => !isInUse(key)).map(key => keyRow(key, reload))))
  }
}

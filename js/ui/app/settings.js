// The settings screen: API keys, defaults and providers.
import { card, h } from '../page/dom.js'
import { get, send } from './api.js'
import { button, combo, errorCard, field, form, select, toast } from './controls.js'
import { keyForm, storeKey } from './key.js'
import { editProvider } from './provider.js'
import { text } from './text.js'

/** @typedef {(edits?: Edit[]) => Promise<void>} Save */

/** @param {SettingsInfo} settings @param {Menu} menu @param {Save} save */
function keysCard({ keys, providers }, { choices }, save) {
  const named = [choices?.missingKey, ...Object.values(providers).map(({ apiKeyEnv }) => apiKeyEnv)]
  /** @param {SettingsInfo['keys'][number]} key */
  const isInUse = ({ name, source }) => source !== null || named.includes(name)
  /** @param {SettingsInfo['keys'][number]} key */
  const row = ({ name, source }) => {
    const state = h('small', source ? 'completed set' : 'queued set', text().sources[source ?? 'none'])
    const remove = source === 'file' ? button(text().remove, () => storeKey(name, null).then(() => save()), 'quiet') : ''
    return h('div', 'listed', h('span', {}, h('code', {}, name), state), remove, source === 'environment' ? '' : keyForm(name, () => save()))
  }
  const others = h('details', {}, h('summary', {}, text().otherKeys), ...keys.filter(key => !isInUse(key)).map(row))
  return card(text().keys, h('p', 'muted', text().keysHow), h('div', {}, ...keys.filter(isInUse).map(row)), others)
}

/** @param {Menu} menu @param {Save} save */
function defaultsCard({ presets, choices, fault }, save) {
  if (!choices) return errorCard('', fault ?? '')
  const model = combo(choices.model, choices.models)
  const [preset, permission] = [select(presets.map(({ id }) => id), choices.preset), select(choices.permissions, choices.permission)]

  function edits() {
    const [[provider, ...name], [oldProvider]] = [model.input.value.trim().split('/'), choices?.model.split('/') ?? []]
    /** @type {[boolean, string[], unknown][]} */
    const all = [
      [name.length > 0 && provider !== oldProvider, ['agent-default-model', 'provider'], provider],
      [model.input.value !== choices?.model, ['agent-default-model', 'model'], name.join('/') || provider],
      [preset.value !== choices?.preset, ['agent-presets', 'default'], preset.value],
      // Clear `selectedDefault`, which would override the new default.
      [preset.value !== choices?.preset, ['agent-presets', 'selectedDefault'], null],
      [permission.value !== choices?.permission, ['permission', 'defaultPreset'], permission.value],
    ]
    return all.flatMap(([isChanged, path, value]) => (isChanged ? [{ path, value }] : []))
  }

  model.input.required = true
  const fields = [field(text().model, model.input, model.list), field(text().preset, preset), field(text().permission, permission)]
  return card(text().defaults, form(text().save, () => save(edits()), submit => [...fields, submit], 'fields'))
}

/** @param {SettingsInfo} settings @param {Save} save */
function providersCard({ providers, file }, save) {
  const rows = Object.entries(providers).map(([name, { baseURL = '', models = [] }]) =>
    h('div', 'listed',
      h('span', {}, h('b', {}, name), h('small', {}, [baseURL, ...models.slice(0, 4).map(({ id }) => id)].join(' · '))),
      button(text().remove, () => confirm(`${text().remove} ${name}?`) && save([{ path: ['llm-pi-ai', 'providers', name], value: null }]), 'quiet'),
      button(text().edit, () => editProvider(providers, name, save))))
  const add = button(text().addProvider, () => editProvider(providers, '', save))
  return card(text().providers, h('p', 'muted', text().providersHow, ' ', h('code', {}, file)), h('div', {}, ...rows), h('div', 'line', add))
}

/** @type {Route} */
export async function settingsScreen(main, signal) {
  /** @type {Save} */
  async function save(edits = []) {
    if (edits.length > 0) await send('PATCH', 'settings', edits)
    await load()
    toast(text().saved, 'done')
  }

  async function load() {
    const [settings, menu] = await Promise.all([get('settings', {}, signal), get('menu', {}, signal)])
    main.replaceChildren(h('main', 'sheet', h('h1', {}, text().settings), keysCard(settings, menu, save), defaultsCard(menu, save), providersCard(settings, save)))
  }
  await load()
}

// The user's providers, and the dialog that adds or changes one.
import { el } from '../page/render.js'
import { send } from './api.js'
import { toast } from './controls.js'
import { Feedback, askToRemove, bound, plainButton } from './settings-form.js'
import { text } from './settings-text.js'
import { button, field, form, modal, submit } from './widgets.js'

const PROTOCOLS = ['openai-completions', 'openai-responses', 'anthropic-messages']

/** What is typed for each provider. It stays until Save or Cancel, so that a stray Escape loses nothing. @type {Map<string, Record<string, string | undefined>>} */
const drafts = new Map()

/** @param {string} lines */
const idsIn = lines => lines.split('\n').map(id => id.trim()).filter(Boolean)

/** @param {string} oldName Empty for a new one. @param {Provider} old @param {Reload} reload */
function editProvider(oldName, old, reload) {
  const [isNew, typed, feedback] = [oldName === '', drafts.get(oldName) ?? {}, new Feedback()]
  drafts.set(oldName, typed)
  const fields = () => ({
    name: bound(typed, 'name', oldName),
    api: bound(typed, 'api', isNew ? PROTOCOLS[0] : old.api),
    baseURL: bound(typed, 'baseURL', old.baseURL),
    key: bound(typed, 'key'),
    models: bound(typed, 'models', old.models?.map(({ id }) => id).join('\n')),
  })
  function server() {
    const { api, baseURL, key } = fields()
    return { api: api.value || undefined, baseURL: baseURL.value.trim() || undefined, key: key.value || undefined }
  }
  let found = ''

  async function discover() {
    found = ''
    const ids = await send('POST', 'discover', { ...server(), provider: oldName || undefined })
    typed.models = [...new Set([...idsIn(fields().models.value), ...ids])].join('\n')
    found = text().found(ids.length)
  }

  async function save() {
    const { name, models } = fields()
    const body = { ...server(), isNew, models: idsIn(models.value) }
    if (!(await feedback.track(() => send('PUT', `providers/${encodeURIComponent(name.value.trim())}`, body)))) return
    discard()
    await reload()
    toast(text().saved, 'done')
  }

  function discard() {
    drafts.delete(oldName)
    dialog.close()
  }

  const dialog = modal(oldName || text().addProvider, () => {
    const { name, api, baseURL, key, models } = fields()
    const protocols = [...new Set([...PROTOCOLS, isNew ? PROTOCOLS[0] : (old.api ?? '')])]
    return form('provider', save, 'stack',
      field(text().name, el('input', { ...name, required: true, disabled: !isNew, pattern: String.raw`.*[^.\s].*`, placeholder: 'ollama' })),
      field(text().protocol, el('select', api, protocols.map(value => el('option', { value }, value || text().builtIn)))),
      field(text().baseUrl, el('input', { ...baseURL, inputMode: 'url', spellcheck: false, placeholder: 'http://localhost:11434/v1' })),
      field(text().key, el('input', { ...key, type: 'password', autocomplete: 'off', placeholder: old.apiKeyEnv ? text().keyKept : text().keyOptional })),
      field(text().models, el('textarea', { ...models, rows: 4, spellcheck: false, placeholder: text().modelsHow })),
      feedback.view() || (found && el('small', { role: 'status' }, found)),
      el('div', 'actions',
        button(text().discover, 'discover', () => feedback.track(discover, { progress: text().asking, lead: '' })),
        el('span', 'gap'),
        plainButton(text().cancel, discard),
        submit(text().save, 'provider')))
  })
}

/** @param {SettingsInfo} settings @param {Reload} reload */
export function providersCard({ providers, file }, reload) {
  /** @param {string} name */
  function remove(name) {
    const request = () => send('PATCH', 'settings', [{ path: ['llm-pi-ai', 'providers', name], value: null }])
    askToRemove(name, providers[name].apiKeyEnv ? text().removeProviderHow : '', request, () => reload().then(() => text().removed))
  }
  const rows = Object.entries(providers).map(([name, provider]) => {
    const facts = [provider.baseURL ?? text().builtIn, provider.apiKeyEnv, ...(provider.models ?? []).slice(0, 4).map(({ id }) => id)]
    return el('div', { key: name, className: 'listed' },
      el('span', {}, el('b', {}, name), el('small', {}, facts.filter(Boolean).join(' · '))),
      plainButton(text().remove, () => remove(name), 'quiet'),
      plainButton(text().edit, () => editProvider(name, provider, reload)))
  })
  return el('section', 'card',
    el('h2', {}, text().providers),
    el('p', 'muted', text().providersHow, ' ', el('code', {}, file)),
    el('div', {}, rows),
    el('div', 'line', plainButton(text().addProvider, () => editProvider('', {}, reload))))
}

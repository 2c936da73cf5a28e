// The dialog that adds or changes a provider.
import { h } from '../page/dom.js'
import { send } from './api.js'
import { button, field, form, modal, select } from './controls.js'
import { storeKey } from './key.js'
import { text } from './text.js'

const PROTOCOLS = ['openai-completions', 'openai-responses', 'anthropic-messages']

/**
 * @param {Record<string, Provider>} providers
 * @param {string} oldName Empty for a new one.
 * @param {(edits: Edit[]) => Promise<void>} save
 */
export function editProvider(providers, oldName, save) {
  const old = providers[oldName] ?? {}
  const name = h('input', { value: oldName, required: true, disabled: oldName !== '', pattern: String.raw`[^\/\s]+`, placeholder: 'ollama' })
  const api = select(PROTOCOLS, old.api ?? (oldName ? '' : PROTOCOLS[0]))
  const address = h('input', { type: 'url', value: old.baseURL ?? '', required: !oldName, placeholder: 'http://localhost:11434/v1' })
  const key = h('input', { type: 'password', autocomplete: 'off', placeholder: text().keyOptional })
  const models = h('textarea', { rows: 4, spellcheck: false, placeholder: text().modelsHow, value: old.models?.map(({ id }) => id).join('\n') ?? '' })

  async function discover() {
    const server = { api: api.value || PROTOCOLS[0], baseURL: address.value, apiKeyEnv: old.apiKeyEnv, key: key.value || undefined }
    models.value = (await send('POST', 'discover', server)).join('\n')
  }

  async function submit() {
    if (!oldName && Object.hasOwn(providers, name.value)) throw new Error(text().nameTaken)
    const ids = [...new Set(models.value.split('\n').map(id => id.trim()))].filter(Boolean)
    const variable = old.apiKeyEnv ?? (key.value ? `${name.value.replace(/\W/g, c => (c < '\x80' ? '_' : c.charCodeAt(0).toString(16))).toUpperCase()}_API_KEY` : undefined)
    /** @type {Provider} */
    const wanted = {
      api: api.value || undefined,
      baseURL: address.value.trim() || undefined,
      apiKeyEnv: variable,
      // A model that is still listed keeps its other fields from the settings file.
      models: ids.length > 0 ? ids.map(id => old.models?.find(model => model.id === id) ?? { id }) : undefined,
    }
    const changed = Object.entries(wanted).filter(([member, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(old, member)))
    if (variable && key.value) await storeKey(variable, key.value)
    await save(changed.map(([member, value = null]) => ({ path: ['llm-pi-ai', 'providers', name.value, member], value })))
    shown.close()
  }

  const fields = [field(text().name, name), field(text().protocol, api), field(text().baseUrl, address), field(text().key, key), field(text().models, models)]
  const others = [button(text().discover, discover), h('span', 'gap'), button(text().cancel, () => shown.close())]
  const shown = modal(oldName || text().addProvider, form(text().save, submit, saveButton => [...fields, h('div', 'actions', ...others, saveButton)], 'stack'))
}

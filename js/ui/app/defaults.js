// The form for the model, the preset, the permissions and the cost limit of new sessions.
import { el } from '../page/render.js'
import { send } from './api.js'
import { toast } from './controls.js'
import { Feedback, bound, faultView } from './settings-form.js'
import { text } from './settings-text.js'
import { combo, field, form, select, submit } from './widgets.js'

/** What is chosen and not saved. It outlives the screen. @type {Record<string, string | undefined>} */
const typed = {}

/** @param {SettingsInfo['defaults']} defaults @param {typeof typed} chosen @returns {Edit[]} */
function editsFor({ model, preset, permission, askAboveCost }, chosen) {
  /** @type {Edit[]} */
  const edits = []
  const name = chosen.model?.trim()
  if (name !== undefined && name !== model.value) {
    const [provider, ...rest] = name.includes('/') ? name.split('/') : [model.value.split('/')[0], name]
    if (!model.value.startsWith(`${provider}/`)) edits.push({ path: ['agent-default-model', 'provider'], value: provider })
    edits.push({ path: ['agent-default-model', 'model'], value: rest.join('/') })
  }
  if (chosen.preset && chosen.preset !== preset.value) {
    // `selectedDefault` would come before the new default.
    edits.push({ path: ['agent-presets', 'default'], value: chosen.preset }, { path: ['agent-presets', 'selectedDefault'], value: null })
  }
  if (chosen.permission && chosen.permission !== permission.value && !permission.setBy) {
    edits.push({ path: ['permission', 'defaultPreset'], value: chosen.permission })
  }
  const cost = chosen.cost ? Number(chosen.cost) : null
  if (chosen.cost !== undefined && cost !== askAboveCost) edits.push({ path: ['workflow-ptc', 'askAboveCost'], value: cost })
  return edits
}

/** @param {DefaultPermission} permission */
function permissionField({ value, choices, inForce, setBy }) {
  const props = { ...bound(typed, 'permission', value ?? ''), disabled: setBy !== null }
  const unnamed = value === null && inForce && el('option', { value: '' }, `${inForce.sandbox}, ${text().approvals[inForce.approval]}`)
  const names = [...new Set([...choices, value ?? choices[0]])]
  return field(text().permission, el('select', props, unnamed, names.map(name => el('option', { key: name, value: name }, name))))
}

/** Why the permissions are not simply the ones named. @param {SettingsInfo['defaults']} defaults */
const permissionNotes = ({ preset, permission: { value, setBy, narrowedTo } }) => [
  setBy && text().setBy(setBy.variable, setBy.file),
  value === null && text().unnamed,
  narrowedTo && text().narrowed(preset.value, narrowedTo),
]

/** Gives the card's view. @param {Reload} reload */
export function defaultsCard(reload) {
  const feedback = new Feedback()

  /** @param {SettingsInfo['defaults']} defaults */
  async function save(defaults) {
    const chosen = { ...typed }
    if (!(await feedback.track(() => send('PATCH', 'settings', editsFor(defaults, chosen))))) return
    const { askAboveCost } = (await reload()).defaults
    for (const name in chosen) if (typed[name] === chosen[name]) delete typed[name]
    if (chosen.cost === '' && askAboveCost !== null) toast(text().costFromPatch(askAboveCost), 'error')
    else toast(text().saved, 'done')
  }

  return (/** @type {SettingsInfo} */ { defaults }) => {
    const { model, preset, permission, askAboveCost } = defaults
    const [chosenPreset, cost] = [bound(typed, 'preset', preset.value), bound(typed, 'cost', String(askAboveCost ?? ''))]
    return el('section', 'card',
      el('h2', {}, text().defaults),
      form('defaults', () => save(defaults), 'defaults',
        field(text().model, combo('default-models', { ...bound(typed, 'model', model.value), title: text().modelHow }, model.choices)),
        field(text().preset, select(chosenPreset, [...preset.choices, preset.value], chosenPreset.value)),
        permissionField(permission),
        field(text().askAboveCost, el('input', { ...cost, inputMode: 'decimal', pattern: String.raw`\d*\.?\d+`, placeholder: text().noLimit })),
        el('div', 'actions', submit(text().save, 'defaults'))),
      permissionNotes(defaults).map(note => note && el('small', {}, note)),
      feedback.view(),
      [model.fault && faultView(text().unusable(text().model), model.fault), preset.fault && faultView(text().unusable(text().preset), preset.fault)],
      permission.fault && faultView('', permission.fault))
  }
}

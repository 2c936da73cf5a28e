// The screen for a new session, where the workspace, preset, model and permissions can still be changed.
import { h } from '../page/dom.js'
import { render } from '../page/render.js'
import { get, send } from './api.js'
import { composer } from './composer.js'
import { combo, showError, errorCard, field, select } from './controls.js'
import { keyCard } from './key.js'
import { knownSessions } from './sidebar.js'
import { text } from './text.js'

/** @type {Route} */
export async function draftScreen(main, signal) {
  /** @type {Partial<Chosen>} Only what the user has changed. */
  const chosen = { workspace: sessionStorage.getItem('workspace') ?? undefined }
  const box = composer('new', async message => (location.hash = `#/session/${await send('POST', 'sessions', { ...chosen, text: message })}`), () => {})
  const [notices, workspace] = [h('div', 'stack'), combo(chosen.workspace ?? '', [])]
  const recent = () => [...new Set(knownSessions.map(({ cwd }) => cwd))]

  /** @param {keyof Chosen} name @param {HTMLInputElement | HTMLSelectElement} control */
  function choice(name, control) {
    control.ariaLabel = control.title = text()[name]
    control.onchange = () => {
      chosen[name] = control.value
      load(name).catch(showError)
    }
    return control
  }

  /** @param {keyof Chosen} [changed] The field that the user changed. Its control keeps the focus. */
  async function load(changed) {
    /** @type {Menu} */
    const menu = await get('menu', chosen, signal).catch(error => {
      if (!error.refused) throw error
      return { presets: [], fault: error.message }
    })
    const { choices, presets, fault } = menu
    const saved = () => load().then(() => box.input.focus())
    render(notices, fault && errorCard(choices ? text().keptServing : '', fault), keyCard(menu, saved))
    box.offer(choices?.commands ?? [])
    if (choices) sessionStorage.setItem('workspace', (workspace.input.value = choices.workspace))
    if (changed === 'model' || changed === 'permission') return
    const model = combo(chosen.model ?? choices?.model ?? '', choices?.models ?? [])
    const preset = choice('preset', select(presets.map(({ id }) => id), chosen.preset ?? choices?.preset ?? ''))
    box.choices.replaceChildren(preset, choice('model', model.input), model.list, choice('permission', select(choices?.permissions ?? [], chosen.permission ?? choices?.permission ?? '')))
    if (changed === 'preset') preset.focus()
  }

  workspace.input.onfocus = () => workspace.suggest(recent())
  workspace.input.oninput = () => get('folders', { path: workspace.input.value || '/' }, signal).then(found => workspace.suggest([...new Set([...found, ...recent()])]), showError)
  main.append(h('main', 'draft', h('h1', {}, text().greeting), notices, field(text().workspace, choice('workspace', workspace.input), workspace.list), box.element))
  box.input.focus()
  await load()
  notices.querySelector('input')?.focus()
}

// The settings screen: API keys, defaults and providers.
import { el } from '../page/render.js'
import { get } from './api.js'
import { defaultsCard } from './defaults.js'
import { keysCard } from './key.js'
import { providersCard } from './provider.js'
import { faultView, keepLoaded } from './settings-form.js'
import { text } from './settings-text.js'
import { mount } from './view.js'

/** @type {Route} */
export async function settingsScreen(main, signal) {
  /** @type {SettingsInfo | undefined} */
  let settings
  let latest = 0

  /** @type {Reload} */
  async function reload() {
    const request = ++latest
    const loaded = await get('settings')
    if (request === latest) settings = loaded
    draw()
    return loaded
  }

  const [keys, defaults, loading] = [keysCard(reload), defaultsCard(reload), keepLoaded(signal, reload)]
  const draw = mount(main, signal, () =>
    el('main', 'sheet',
      el('h1', {}, text().settings),
      settings?.fault && el('section', 'card fault', faultView(text().keptServing, settings.fault)),
      settings ? [keys(settings), defaults(settings), providersCard(settings, reload)] : loading.view()))
}

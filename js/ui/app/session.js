// A session: its conversation as it streams, and the message box.
import { h } from '../page/dom.js'
import { render } from '../page/render.js'
import { formatCompact } from '../page/format.js'
import { follow, get, send } from './api.js'
import { askDialogs } from './asks.js'
import { composer } from './composer.js'
import { button, combo, showError, errorCard, select } from './controls.js'
import { keyCard } from './key.js'
import { panelView } from './panel.js'
import { text } from './text.js'
import { partialView, transcriptView } from './transcript.js'

/** Within this distance of the bottom, the view scrolls to follow new output. */
const NEAR_END_PX = 80

/** @type {Route} */
export async function sessionScreen(main, signal, id) {
  const path = `sessions/${id}`
  /** @param {unknown} action */
  const act = action => send('POST', path, action)
  const [transcript, partial, panel, asks] = [transcriptView(), partialView(), panelView(path), h('div', 'stack')]
  const showAsks = askDialogs(act, asks)
  const box = composer(id, message => (scroller.scrollTo({ top: scroller.scrollHeight }), act({ send: message })), () => act('cancel'))
  const [title, facts, notices] = [h('h1'), h('span', 'muted'), h('div', 'stack')]
  const scroller = h('div', { className: 'scroll', tabIndex: 0, role: 'log', ariaLive: 'off' }, transcript.element, partial.element)
  const fork = button(text().fork, async () => (location.hash = `#/session/${await send('POST', `${path}/fork`)}`))
  main.append(h('header', 'top', h('div', {}, title, facts), fork), h('main', 'talk', scroller, h('div', 'dock', notices, asks, box.element)), panel.element)
  box.input.focus()

  /** @param {'model' | 'permission'} name @param {HTMLInputElement | HTMLSelectElement} control */
  const choice = (name, control) => Object.assign(control, { ariaLabel: text()[name], title: text()[name], onchange: () => act({ [name]: control.value }).catch(showError) })

  /** @param {SessionState} state */
  async function loadMenu(state) {
    const { workspace, preset, model, permission } = state
    /** @type {Menu} */
    const menu = await get('menu', { workspace, preset, model }, signal)
    const models = combo(model, menu.choices?.models ?? [])
    render(notices, keyCard(menu, () => loadMenu(state)))
    box.offer(menu.choices?.commands ?? [])
    box.choices.replaceChildren(choice('model', models.input), models.list, choice('permission', select(menu.choices?.permissions ?? [], permission)))
  }

  /** @type {SessionState | undefined} */
  let state
  /** @type {PartialReply} */
  let reply = { html: '', reasoning: '', retry: null }

  /** @param {SessionState} newer */
  function showState(newer) {
    if (newer.model !== state?.model || newer.permission !== state?.permission) loadMenu(newer).catch(showError)
    if (newer.status !== state?.status) dispatchEvent(new Event('sessionchange'))
    state = newer
    facts.textContent = [newer.workspace, newer.preset, `${formatCompact(newer.tokens)} ${text().context}`, ...(newer.plan ? [text().planMode] : [])].join('  ·  ')
    box.stopButton.hidden = newer.status !== 'running'
    panel.update(newer)
  }

  await follow(`${path}/stream`, signal, (/** @type {SessionUpdate} */ update) => {
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX
    transcript.add(update.items, update.reset)
    if (update.reset) state = undefined
    if (update.closed) notices.replaceChildren(errorCard(text().readOnly, update.closed))
    box.element.hidden = Boolean(update.closed)
    if (update.state) showState(update.state)
    if (update.asks) showAsks(update.asks)
    partial.update((reply = update.partial ?? reply), state?.status === 'running')
    const first = update.items.find(item => item.kind === 'user')
    if (first && !title.textContent) document.title = title.textContent = first.text.trim().split('\n')[0].slice(0, 200)
    if (wasAtEnd) scroller.scrollTo({ top: scroller.scrollHeight })
  })
}

// A session: its conversation as it streams, and the message box. All of it is drawn from what the server last said.
import { h } from '../page/dom.js'
import { el } from '../page/render.js'
import { follow, get, isOnline, send } from './api.js'
import { askView } from './asks.js'
import { composer, isComposing } from './composer.js'
import { showError } from './controls.js'
import { firstLines } from './draft.js'
import { keyCard } from './key.js'
import { headingView, titleOf } from './manage.js'
import { panelView } from './panel.js'
import { keepAtEnd } from './scroll.js'
import { translate } from './server-text.js'
import { sessionCommands } from './session-commands.js'
import { refreshSessions } from './sidebar.js'
import { activityView, isWorking, usageView, waitingView } from './status.js'
import { text } from './text.js'
import { transcript } from './transcript.js'
import { unsentIn } from './unsent.js'
import { act, mount, redraw } from './view.js'
import { button, combo, errorCard, select } from './widgets.js'

/** @type {Route} */
export async function sessionScreen(main, signal, id) {
  const [path, log, unsent] = [`sessions/${id}`, transcript(), unsentIn(id)]
  /** @param {unknown} action */
  const post = action => send('POST', path, action)
  /** @type {LiveSession & { menu?: Menu }} */
  const now = { partial: { html: '', reasoning: '', retry: null }, asks: [], pending: [], output: {} }
  /** @type {string | undefined} The model's name while it is being edited. */
  let typedModel
  const isLive = () => isOnline() && isWorking(now.state)
  const stop = () => post('cancel')

  async function loadMenu() {
    const { workspace, preset, model } = now.state ?? {}
    const menu = await get('menu', { workspace, preset, model }, signal)
    if (model === now.state?.model) now.menu = menu
    redraw()
  }

  /** @param {string} message Its id. */
  async function takeBack(message) {
    unsent.restore((await post({ takeBack: message })) ?? '')
    box.focus()
  }

  /** @type {Set<string>} */
  const reclaimed = new Set()
  /** Moves messages that will not run into the box, in the tab that the user is looking at. */
  async function reclaim() {
    const returned = now.pending.filter(message => message.returned && !reclaimed.has(message.id))
    if (document.hidden || returned.length === 0) return
    // The text is stored here before the server forgets it.
    unsent.restore(...returned.map(message => (reclaimed.add(message.id), message.text)))
    box.draw()
    await Promise.all(returned.map(message => post({ takeBack: message.id }))).catch(showError)
  }

  /** @param {'model' | 'permission'} name */
  const choice = name => ({
    ariaLabel: text()[name],
    title: text()[name],
    onchange: (/** @type {any} */ { target }) => post({ [name]: target.value }).catch(showError).finally(() => ((typedModel = undefined), box.draw())),
  })
  const controls = () => [
    el('div', 'choices', now.state && [
      combo('models', { ...choice('model'), value: typedModel ?? now.state.model, oninput: (/** @type {any} */ { target }) => (typedModel = target.value) }, now.menu?.choices?.models ?? []),
      select(choice('permission'), now.state.permissions, now.state.permission),
    ]),
    isLive() && button(text().stop, 'stop', stop),
  ]
  const commands = sessionCommands(id, () => now, (...entries) => (log.note(...entries), draw(), end.follow()))
  const box = composer(signal, unsent.typed, { commands: commands.list, workspace: () => now.state?.workspace, controls, enter: line => (commands.enter(line), end.jump()) })

  const [scroller, asking] = [h('div', { className: 'scroll', tabIndex: 0, role: 'log', ariaLive: 'off' }), askView(id, post)]
  const end = keepAtEnd(scroller, signal)
  const drawLog = mount(scroller, signal, () => [log.view({ ...now, isLive: isLive() }), isOnline() && now.state && activityView(now.state, now.partial, now.asks)])
  const drawFrame = mount(main, signal, () => {
    document.title = titleOf(id) || 'qdsh'
    const dock = el('div', 'dock',
      now.closed ? errorCard(text().readOnly, now.closed) : now.menu && keyCard(now.menu, loadMenu),
      [now.asks[0] && asking(now.asks[0])],
      waitingView(now.pending, unsent.sending(), takeBack),
      commands.notes().map(note => el('small', { role: 'status' }, translate(note))),
      !now.closed && box.element,
      now.state && usageView(now.state))
    return [headingView(id, now.state), el('main', 'talk', scroller, dock), now.state && panelView(path, now.state)]
  })
  const draw = () => (drawLog(), drawFrame(), box.draw())
  box.focus()

  /** @param {KeyboardEvent} event */
  function stopOnEscape(event) {
    const isElsewhere = event.target instanceof Element && event.target.closest('dialog, input, select')
    if (event.key === 'Escape' && !event.defaultPrevented && !isComposing(event) && !isElsewhere && isLive()) act('stop', stop)
  }
  document.addEventListener('keydown', stopOnEscape, { signal })
  document.addEventListener('visibilitychange', reclaim, { signal })

  /** Carries on from the screen for a new session. */
  function takeFirstLine() {
    const first = firstLines.get(id)
    firstLines.delete(id)
    if (first?.entered) commands.showOutcome(first.line, first.entered)
    else if (first) commands.enter(first.line)
  }

  await follow(`${path}/stream`, signal, (/** @type {SessionUpdate} */ { reset, items, ...changed }) => {
    const before = { ...now }
    if (reset) Object.assign(now, { closed: undefined, state: undefined, asks: [], pending: [] })
    Object.assign(now, changed)
    log.add(items, reset)
    takeFirstLine()
    if (now.state && (reset || now.state.model !== before.state?.model)) loadMenu().catch(showError)
    if (isWorking(now.state) !== isWorking(before.state) || now.asks.length !== before.asks.length || (items.length > 0 && !titleOf(id))) refreshSessions()
    reclaim()
    end.notePosition()
    draw()
    end.follow()
  })
}

// The screen for a new session, where the workspace, preset, model and permissions can still be changed.
import { el } from '../page/render.js'
import { get, send } from './api.js'
import { allCommands, listReport, ownCommand, splitCommand } from './commands.js'
import { composer } from './composer.js'
import { showError } from './controls.js'
import { keyCard } from './key.js'
import { knownSessions, searchSessions } from './sidebar.js'
import { waitingView } from './status.js'
import { stored } from './stored.js'
import { text } from './text.js'
import { reportView } from './transcript.js'
import { unsentIn } from './unsent.js'
import { mount, redraw } from './view.js'
import { button, combo, errorCard, field, select } from './widgets.js'

const CHOICES = /** @type {const} */ (['workspace', 'preset', 'model', 'permission'])

/** Only what the user has changed. */
const chosen = stored('choices', /** @type {Partial<Chosen>} */ ({}))

/** @type {Map<string, { line: string, entered?: Entered }>} By session: its first line, and the outcome unless it has yet to run. */
export const firstLines = new Map()

/** Goes to a new session in the same place, with the same preset and model. @param {Partial<Chosen>} [like] */
export function startAfresh({ workspace, preset, model } = {}) {
  chosen.set({ ...chosen.get(), workspace, preset, model })
  location.hash = '#/'
}

/** @type {Route} */
export async function draftScreen(main, signal) {
  const unsent = unsentIn('new')
  /** @type {{ menu?: Menu, folders: string[], report?: CommandReport, asked?: Partial<Chosen>, confirmed: Set<keyof Chosen>, session?: string }} */
  const now = { folders: [], confirmed: new Set() }

  async function load() {
    const asked = (now.asked = chosen.get())
    /** @type {Menu} */
    const menu = await get('menu', asked, signal).catch(error => {
      if (!error.refused) throw error
      return { presets: [], fault: error.message }
    })
    if (asked !== now.asked) return
    now.menu = menu
    now.confirmed = new Set(CHOICES.filter(name => asked[name] === chosen.get()[name]))
    if (menu.choices) sessionStorage.setItem('workspace', menu.choices.workspace)
    redraw()
  }

  /** @param {keyof Chosen} name @param {string} value */
  function note(name, value) {
    chosen.set({ ...chosen.get(), [name]: value })
    now.confirmed.delete(name)
  }
  /** @param {keyof Chosen} name @param {string} value */
  const choose = (name, value) => (note(name, value.trim()), load())

  /** What the server made of a choice, or the choice itself until it has answered. @param {keyof Chosen} name */
  const shown = name => (now.confirmed.has(name) ? now.menu?.choices?.[name] : undefined) ?? chosen.get()[name] ?? ''

  /** @param {keyof Chosen} name */
  const choice = name => ({
    ariaLabel: text()[name],
    title: text()[name],
    value: shown(name),
    oninput: (/** @type {any} */ { target }) => note(name, target.value),
    onchange: (/** @type {any} */ { target }) => choose(name, target.value).catch(showError),
  })

  /** @param {any} event */
  async function suggestFolders({ target: { value } }) {
    note('workspace', value)
    const folders = await get('folders', { path: value || '/' }, signal).catch(() => [])
    if (value === chosen.get().workspace) now.folders = folders
    draw()
  }

  /** @param {string} line @param {boolean} isSlow Whether to leave it to the session's screen, which shows its progress. */
  async function begin(line, isSlow) {
    // A second message can follow before the first has led to its session.
    if (now.session) return void (await send('POST', `sessions/${now.session}`, { send: line }))
    const given = Object.entries(chosen.get()).filter(([, value]) => value)
    const id = await send('POST', 'sessions', Object.fromEntries(given))
    firstLines.set(id, { line, entered: isSlow ? undefined : await send('POST', `sessions/${id}`, { send: line }) })
    now.session = id
    if (signal.aborted && !isSlow) return
    chosen.set({ workspace: chosen.get().workspace })
    // What has been typed meanwhile goes along.
    unsentIn(id).typed.set(unsent.typed.get())
    unsent.typed.set('')
    location.hash = `#/session/${id}`
  }

  const presets = () => now.menu?.presets.map(({ id }) => id) ?? []
  const models = () => now.menu?.choices?.models ?? []
  /** @type {import('./commands.js').OwnCommands} */
  const own = {
    help: () => (now.report = { kind: 'help', commands: commands() }),
    new: () => (now.report = undefined),
    resume: searchSessions,
    model: name => (name ? choose('model', name) : (now.report = listReport(models(), shown('model')))),
    preset: name => (name ? choose('preset', name) : (now.report = listReport(presets(), shown('preset')))),
  }
  const commands = () => allCommands(own, now.menu)

  /** @param {string} line */
  function enter(line) {
    const command = ownCommand(own, line)
    const isSlow = line.trimStart().startsWith('!') || commands().some(({ name }) => name === splitCommand(line).name)
    if (command) unsent.run(line, () => loaded.then(command))
    else unsent.send(line, () => begin(line, isSlow))
  }

  const controls = () => el('div', 'choices', now.menu && [
    select(choice('preset'), presets(), shown('preset')),
    combo('models', choice('model'), models()),
    select(choice('permission'), now.menu.choices?.permissions ?? [], shown('permission')),
  ])
  const box = composer(signal, unsent.typed, { commands, workspace: () => now.menu?.choices?.workspace, controls, enter })
  const draw = mount(main, signal, () => {
    const { menu, folders, report } = now
    const places = [...new Set([...folders, ...knownSessions.map(({ cwd }) => cwd)])]
    const canReset = menu && !menu.choices && Object.values(chosen.get()).some(Boolean)
    return el('main', 'draft',
      el('h1', {}, text().greeting),
      menu?.fault && errorCard(menu.choices ? text().keptServing : '', menu.fault),
      canReset && el('div', 'line', button(text().useDefaults, 'use defaults', () => (chosen.set({}), load()))),
      menu && keyCard(menu, () => load().then(box.focus)),
      field(text().workspace, combo('folders', { ...choice('workspace'), oninput: suggestFolders }, places)),
      box.element,
      waitingView([], unsent.sending(), async () => {}),
      report && reportView(report))
  })
  box.focus()
  const loaded = load().catch(showError)
  await loaded
  if (!unsent.typed.get()) /** @type {HTMLElement | null} */ (main.querySelector('[type=password]'))?.focus()
}

// Starts the app, and shows the screen that the URL names.
import { h } from '../page/dom.js'
import { el, render } from '../page/render.js'
import { setLanguage } from '../page/words.js'
import { connection, isOnline, signIn } from './api.js'
import { draftScreen } from './draft.js'
import { inspectScreen } from './inspect.js'
import { runScreen } from './run.js'
import { runsScreen } from './runs.js'
import { sessionScreen } from './session.js'
import { settingsScreen } from './settings.js'
import { sidebar } from './sidebar.js'
import { text } from './text.js'
import { redraw } from './view.js'
import { errorCard } from './widgets.js'

/** @type {Record<string, Route>} */
const SCREENS = { session: sessionScreen, runs: runsScreen, run: runScreen, settings: settingsScreen, inspect: inspectScreen }

let [shell, screen] = [new AbortController(), new AbortController()]
let main = h('div')

/** Returns the new screen's signal. @param {string} name */
function clearScreen(name) {
  screen.abort()
  screen = new AbortController()
  const fresh = h('div', `screen ${name}-screen`)
  main.replaceWith(fresh)
  main = fresh
  document.body.classList.remove('menu-open')
  document.title = 'qdsh'
  for (const open of document.querySelectorAll('dialog')) open.close()
  return screen.signal
}

function showScreen() {
  const [, name = '', id = ''] = location.hash.split('/')
  const signal = clearScreen(name)
  const show = async () => (Object.hasOwn(SCREENS, name) ? SCREENS[name] : draftScreen)(main, signal, id)
  show().catch(error => signal.aborted || showFailure(error))
}

/** Takes the place of a screen that cannot go on. If the server was away, its return opens the screen again. @param {any} error */
function showFailure(error) {
  const signal = clearScreen('')
  render(main, el('div', 'sheet', errorCard('', error.message)))
  if (error.unreachable) connection.addEventListener('change', showScreen, { signal })
}

function showShell() {
  shell.abort()
  shell = new AbortController()
  setLanguage(localStorage.getItem('language') ?? navigator.language)
  document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? ''
  const toggle = h('button', { className: 'menu-toggle button', ariaLabel: text().menu, onclick: () => document.body.classList.toggle('menu-open') }, '☰')
  const offline = h('div', { className: 'offline', role: 'status', hidden: isOnline() }, text().offline)
  connection.addEventListener('change', () => ((offline.hidden = isOnline()), redraw()), { signal: shell.signal })
  document.body.replaceChildren(toggle, sidebar(shell.signal, showShell), main, offline)
  showScreen()
}

function showLock() {
  shell.abort()
  screen.abort()
  document.body.replaceChildren(h('main', 'lock', h('h1', {}, text().locked), h('p', 'muted', text().lockedHow)))
}

connection.addEventListener('locked', showLock)
// A restarted server opens a new tab, whose token unlocks the others.
addEventListener('storage', ({ key }) => key === 'token' && showShell())
addEventListener('hashchange', () => (location.hash.startsWith('#/') ? showScreen() : void signIn().then(showShell)))
await signIn()
showShell()

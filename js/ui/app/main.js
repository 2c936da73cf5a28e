// Starts the app, and shows the screen that the URL names.
import { h } from '../page/dom.js'
import { setLanguage } from '../page/words.js'
import { connection, isOnline, signIn } from './api.js'
import { errorCard } from './controls.js'
import { draftScreen } from './draft.js'
import { inspectScreen } from './inspect.js'
import { runScreen } from './run.js'
import { runsScreen } from './runs.js'
import { sessionScreen } from './session.js'
import { settingsScreen } from './settings.js'
import { sidebar } from './sidebar.js'
import { text } from './text.js'
import { redraw } from './view.js'

/** @type {Record<string, Route>} */
const SCREENS = { session: sessionScreen, runs: runsScreen, run: runScreen, settings: settingsScreen, inspect: inspectScreen }

let [shell, screen] = [new AbortController(), new AbortController()]
let main = h('div')

function showScreen() {
  screen.abort()
  const { signal } = (screen = new AbortController())
  const [, name = '', id = ''] = location.hash.split('/')
  const fresh = h('div', `screen ${name}-screen`)
  main.replaceWith(fresh)
  main = fresh
  document.body.classList.remove('menu-open')
  document.title = 'qdsh'
  for (const open of document.querySelectorAll('dialog')) open.close()
  const show = async () => (Object.hasOwn(SCREENS, name) ? SCREENS[name] : draftScreen)(fresh, signal, id)
  show().catch(error => signal.aborted || fresh.replaceChildren(h('div', 'sheet', errorCard('', error.message))))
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
addEventListener('hashchange', () => (location.hash.startsWith('#/') ? showScreen() : void signIn().then(showShell)))
await signIn()
showShell()

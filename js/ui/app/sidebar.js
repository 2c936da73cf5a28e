// The list of sessions, and links to the other screens.
import { h } from '../page/dom.js'
import { el } from '../page/render.js'
import { words } from '../page/words.js'
import { get, isOnline, poll } from './api.js'
import { baseName } from './controls.js'
import { explain } from './errors.js'
import { text } from './text.js'
import { mount, redraw } from './view.js'

const REFRESH_MS = 2500
/** A search reads every log, so it waits for a pause in the typing. */
const SEARCH_DELAY_MS = 150
/** Sessions past this limit are found by searching. */
const MAX_SHOWN = 200

/** @type {SessionList['sessions']} The latest unfiltered list. */
export let knownSessions = []

/** @type {{ all?: SessionList, query: string, found?: SessionList, requests: number, timer?: number }} */
const list = { query: '', requests: 0 }

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [['day', 86_400_000], ['hour', 3_600_000], ['minute', 60_000]]

/** @param {number} at */
export function ago(at) {
  const [unit, ms] = UNITS.find(([, length]) => Date.now() - at >= length) ?? ['second', Infinity]
  return new Intl.RelativeTimeFormat(words.locale, { numeric: 'auto', style: 'narrow' }).format(-Math.floor((Date.now() - at) / ms), unit)
}

async function search() {
  const q = list.query.trim()
  const found = q ? await get('sessions', { q }).catch(() => list.found) : undefined
  if (q === list.query.trim()) list.found = found
  redraw()
}

async function readAll() {
  const request = ++list.requests
  const all = await get('sessions').catch(() => undefined)
  if (!all || (request !== list.requests && list.all)) return
  list.all = all
  knownSessions = all.sessions
  redraw()
}

/** A failure leaves the list as it is, and the notice about the server says why. */
export const refreshSessions = () => Promise.all([readAll(), list.query && search()])

/** Shows the sessions that match, and moves the focus to the search. @param {string} query */
export function searchSessions(query) {
  list.query = query
  document.body.classList.add('menu-open')
  document.getElementById('search')?.focus()
  return search()
}

/** @param {string} href */
function linkTo(href) {
  const here = decodeURI(location.hash).replace(/^#\/run\/.*/, '#/runs')
  return { href, ariaCurrent: href === here ? 'page' : null }
}

/** @param {SessionList['sessions'][number]} session */
function entry({ id, title, cwd, updatedAt, forkedFrom, excerpt }) {
  const isWaiting = isOnline() ? list.all?.busy[id] : undefined
  const className = `entry-link ${isWaiting ? 'unfinished' : isWaiting === false ? 'running' : ''}`
  const facts = isWaiting ? [text().waiting] : [forkedFrom && text().forked, baseName(cwd), ago(updatedAt)]
  return el('a', { key: id, ...linkTo(`#/session/${id}`), className, title },
    el('span', {}, title || text().untitled), excerpt && el('small', 'excerpt', excerpt), el('small', {}, facts.filter(Boolean).join(' · ')))
}

/** @param {SessionList} shown */
const entries = ({ sessions, faults }) => [
  sessions.slice(0, MAX_SHOWN).map(entry),
  sessions.length === 0 && el('p', 'muted empty', list.found ? text().noMatch : text().noSessions),
  sessions.length > MAX_SHOWN && el('p', 'muted empty', text().moreSessions),
  faults.map(fault => el('p', 'error empty', explain(fault))),
]

/** The arrow keys move from the search through the list. @param {KeyboardEvent} event */
function moveFocus(event) {
  const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('#search, .entry-link')])
  const from = stops.findIndex(stop => stop === event.target)
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (from < 0 || event.isComposing) return
  if (event.key === 'Enter' && from === 0) stops[1]?.click()
  if (!step) return
  event.preventDefault()
  stops[from + step]?.focus()
}

/** @param {any} event */
function onSearchInput({ target }) {
  list.query = target.value
  clearTimeout(list.timer)
  list.timer = setTimeout(search, SEARCH_DELAY_MS)
}

/** @param {AbortSignal} signal @param {() => void} rebuild Builds the whole app again, in another language. */
export function sidebar(signal, rebuild) {
  const element = h('nav', { className: 'sidebar', ariaLabel: text().menu, onkeydown: moveFocus })
  function switchTheme() {
    const isDark = (localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : '')) === 'dark'
    localStorage.setItem('theme', (document.documentElement.style.colorScheme = isDark ? 'light' : 'dark'))
  }
  const switchLanguage = () => (localStorage.setItem('language', words.locale === 'en' ? 'zh' : 'en'), rebuild())
  const draw = mount(element, signal, () => {
    const shown = list.found ?? list.all
    return [
      el('div', 'brand',
        el('img', { src: '/app/icon.svg', alt: '' }), el('b', {}, 'qdsh'),
        el('button', { className: 'quiet', onclick: switchLanguage }, words.otherLanguage),
        el('button', { className: 'quiet', title: words.theme, ariaLabel: words.theme, onclick: switchTheme }, '◐')),
      el('a', { ...linkTo('#/'), className: 'button' }, text().newSession),
      el('div', 'places', /** @type {const} */ (['runs', 'inspect', 'settings']).map(name => el('a', linkTo(`#/${name}`), text()[name]))),
      el('input', { id: 'search', type: 'search', placeholder: text().search, ariaLabel: text().search, value: list.query, oninput: onSearchInput }),
      el('div', 'entries-list', shown && entries(shown)),
    ]
  })
  addEventListener('hashchange', () => (draw(), refreshSessions()), { signal })
  poll(REFRESH_MS, signal, readAll)
  return element
}

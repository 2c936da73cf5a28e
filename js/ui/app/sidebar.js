// The list of sessions, and links to the other screens.
import { h } from '../page/dom.js'
import { words } from '../page/words.js'
import { get, poll } from './api.js'
import { baseName } from './controls.js'
import { text } from './text.js'

const REFRESH_MS = 2500
/** Sessions past this limit are found by searching. */
const MAX_SHOWN = 200

/** @type {SessionList['sessions']} The latest unfiltered list. */
export let knownSessions = []

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [['day', 86_400_000], ['hour', 3_600_000], ['minute', 60_000]]

/** @param {number} at */
export function ago(at) {
  const [unit, ms] = UNITS.find(([, length]) => Date.now() - at >= length) ?? ['second', Infinity]
  return new Intl.RelativeTimeFormat(words.locale, { numeric: 'auto', style: 'narrow' }).format(-Math.floor((Date.now() - at) / ms), unit)
}

/** @param {SessionList} list @param {boolean} isSearch */
function entries({ sessions, faults, busy }, isSearch) {
  const links = sessions.slice(0, MAX_SHOWN).map(({ id, title, cwd, updatedAt }) => {
    const state = busy[id] ? 'unfinished' : id in busy ? 'running' : ''
    const note = busy[id] ? text().waiting : `${baseName(cwd)} · ${ago(updatedAt)}`
    return h('a', { href: `#/session/${id}`, className: `entry-link ${state}`, title }, h('span', {}, title || text().untitled), h('small', {}, note))
  })
  const empty = h('p', 'muted empty', isSearch ? text().noMatch : text().noSessions)
  return [...(links.length > 0 ? links : [empty]), ...faults.map(fault => h('p', 'error empty', fault))]
}

/** @param {AbortSignal} signal @param {() => void} redraw Draws the whole app again. */
export function sidebar(signal, redraw) {
  const search = h('input', { type: 'search', placeholder: text().search, ariaLabel: text().search })
  const list = h('div', 'entries-list')
  /** @param {string} name @param {string} value */
  const remember = (name, value) => (localStorage.setItem(name, value), redraw())
  const isDark = () => (localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : '')) === 'dark'
  const element = h('nav', { className: 'sidebar', ariaLabel: text().menu },
    h('div', 'brand',
      h('img', { src: '/app/icon.svg', alt: '' }), h('b', {}, 'qdsh'),
      h('button', { className: 'quiet', onclick: () => remember('language', words.locale === 'en' ? 'zh' : 'en') }, words.otherLanguage),
      h('button', { className: 'quiet', title: words.theme, ariaLabel: words.theme, onclick: () => remember('theme', isDark() ? 'light' : 'dark') }, '◐')),
    h('a', { href: '#/', className: 'button' }, text().newSession),
    h('div', 'places', .../** @type {const} */ (['runs', 'inspect', 'settings']).map(name => h('a', { href: `#/${name}` }, text()[name]))),
    search, list)

  function markCurrent() {
    const here = decodeURI(location.hash).replace(/^#\/run\/.*/, '#/runs')
    for (const anchor of element.querySelectorAll('a')) anchor.ariaCurrent = anchor.getAttribute('href') === here ? 'page' : null
  }

  let drawn = ''
  async function refresh() {
    const q = search.value.trim()
    /** @type {SessionList} */
    const found = await get('sessions', { q }, signal)
    if (q !== search.value.trim()) return
    if (!q) knownSessions = found.sessions
    const fresh = entries(found, q !== '')
    // Redraw only on a change, so that the focus is not lost.
    const key = fresh.map(entry => entry.outerHTML).join()
    if (key !== drawn) list.replaceChildren(...fresh)
    drawn = key
    markCurrent()
  }

  const refreshQuietly = () => void refresh().catch(() => {})
  search.oninput = refreshQuietly
  addEventListener('hashchange', () => (markCurrent(), refreshQuietly()), { signal })
  addEventListener('sessionchange', refreshQuietly, { signal })
  poll(REFRESH_MS, signal, async () => search.value || refresh())
  return element
}

// The heading of a session, and forking, renaming and deleting it.
import { el } from '../page/render.js'
import { send } from './api.js'
import { knownSessions, refreshSessions } from './sidebar.js'
import { text } from './text.js'
import { unsentIn } from './unsent.js'
import { button, form, modal, submit } from './widgets.js'

/** @param {string} id */
const listingOf = id => knownSessions.find(session => session.id === id)

/** @param {string} id */
export const titleOf = id => listingOf(id)?.title ?? ''

/** @param {string} id */
export async function fork(id) {
  location.hash = `#/session/${await send('POST', `sessions/${id}/fork`)}`
}

/** @param {string} id @param {string} title */
export const rename = (id, title) => send('PATCH', `sessions/${id}`, { title }).then(refreshSessions)

/** @param {() => void} close */
const cancelButton = close => el('button', { type: 'button', className: 'button', onclick: close }, text().cancel)

/** @param {string} id */
export function askForTitle(id) {
  const defaultValue = titleOf(id)
  const { element } = modal(text().rename, close =>
    form('save title', ({ elements }) => rename(id, /** @type {HTMLInputElement} */ (elements[0]).value).then(close), 'stack',
      el('input', { defaultValue, ariaLabel: text().title, placeholder: text().titleHow }),
      el('div', 'actions', cancelButton(close), submit(text().save, 'save title'))))
  const input = element.querySelector('input')
  input?.focus()
  input?.select()
}

/** @param {string} id */
export function askToDelete(id) {
  async function remove() {
    await send('DELETE', `sessions/${id}`)
    unsentIn(id).typed.set('')
    location.hash = '#/'
  }
  modal(text().deleteAsk, close => [
    el('p', {}, el('b', {}, titleOf(id) || text().untitled)),
    el('p', 'muted', text().deleteHow),
    el('div', 'actions', cancelButton(close), button(text().delete, 'confirm delete', remove, 'button danger')),
  ])
}

/** @param {string} id @param {SessionState} [state] */
export function headingView(id, state) {
  const listing = listingOf(id)
  const origin = listing?.forkedFrom
  const place = [state?.workspace ?? listing?.cwd, state?.preset, state?.plan && text().planMode].filter(Boolean).join('  ·  ')
  const source = origin && (listingOf(origin)
    ? el('a', { className: 'origin-link', href: `#/session/${origin}` }, text().forkOf(titleOf(origin) || text().untitled))
    : text().forked)
  return el('header', 'top',
    el('div', {}, el('h1', {}, listing?.title || (listing ? text().untitled : ' ')), el('span', 'muted', source && [source, '  ·  '], place)),
    button(text().rename, 'rename', () => askForTitle(id), 'quiet'),
    button(text().delete, 'delete', () => askToDelete(id), 'quiet'),
    button(text().fork, 'fork', () => fork(id)))
}

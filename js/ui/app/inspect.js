// The presets, skills and rows that a new session would get, and what is wrong with them.
import { card, h } from '../page/dom.js'
import { get } from './api.js'
import { errorCard } from './controls.js'
import { text } from './text.js'

/** @param {{ name: string, description: string | null, origin: string, fault?: string | null }} thing */
const described = ({ name, description, origin, fault }) =>
  h('div', 'listed', h('span', {}, h('b', {}, name), h('small', {}, description ?? ''), fault ? h('pre', 'error', fault) : ''), h('small', 'origin', origin))

/** @param {{ id: string, name: string, disabled: boolean, layers: string[], yaml: string }} row */
function rowView({ id, name, disabled, layers, yaml }) {
  const roles = layers.map(layer => h('small', 'tag', layer.split(' ')[0]))
  const summary = h('summary', {}, h('b', {}, id), h('small', {}, name), disabled ? h('small', 'tag', text().disabled) : '', ...roles)
  return h('details', 'config-row', summary, h('ol', {}, ...layers.map(layer => h('li', {}, h('code', {}, layer)))), h('pre', 'output', yaml))
}

/** @type {Route} */
export async function inspectScreen(main, signal) {
  const workspace = sessionStorage.getItem('workspace') ?? undefined
  const { faults, presets, skills, skillFaults, rows } = await get('inspect', { workspace }, signal)
  main.append(h('main', 'sheet',
    h('h1', {}, text().inspect),
    h('p', 'muted', workspace ?? ''),
    ...faults.map((/** @type {string} */ fault) => errorCard(text().keptServing, fault)),
    card(text().presets, h('div', {}, ...presets.map(described))),
    card(text().skills, ...skillFaults.map((/** @type {string} */ fault) => h('pre', 'error', fault)), h('div', {}, ...skills.map(described))),
    card(text().rows, h('div', {}, ...rows.map(rowView)))))
}

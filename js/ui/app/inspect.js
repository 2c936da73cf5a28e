// The presets, skills and rows that a new session would get, and what is wrong with them.
import { el } from '../page/render.js'
import { get } from './api.js'
import { showError } from './controls.js'
import { bound, faultView, keepLoaded } from './settings-form.js'
import { readable, text } from './settings-text.js'
import { mount } from './view.js'
import { select } from './widgets.js'

/** @import { Content } from '../page/render.js' */

/** The filter and the chosen preset. They outlive the screen. @type {Record<string, string | undefined>} */
const typed = {}

/** @param {string} title @param {...Content} body */
const card = (title, ...body) => el('section', 'card', el('h2', {}, title), body)
/** @param {string} label */
const tag = (label, className = '') => el('small', `tag ${className}`, label)
/** @param {string} fault */
const faultText = fault => el('pre', 'error', readable(fault))

/** @param {NamedItem} item @param {boolean} [failsToStart] */
function itemView({ name, description, origin, isDefault, fault }, failsToStart) {
  const isShipped = ['built in', 'shipped'].includes(origin)
  return el('div', { key: `${name} ${origin}`, className: 'listed config-item' },
    el('span', {},
      el('span', 'named', el('b', {}, name), isDefault && tag(text().isDefault), (fault || failsToStart) && tag(text().broken, 'error')),
      el('small', {}, (isShipped && text().descriptions[name]) || description)),
    el('small', 'origin', isShipped ? text().builtIn : origin),
    fault && faultText(fault))
}

/** @param {Inspection['routes']} routes */
const routesCard = routes =>
  card(text().routes,
    el('p', 'muted', text().routesHow),
    el('pre', {}, `curl -H "Authorization: Bearer TOKEN" ${location.origin}/api/plugin-routes`),
    el('div', {}, routes.map(({ kind, path, plugin }) =>
      el('div', 'listed config-item', el('span', {}, el('span', 'named', el('b', {}, path), tag(kind))), el('small', 'origin', plugin)))))

/** @param {string} layer */
const roleOf = layer => layer.split(' ')[0]
/** @param {string} role */
const roleTag = role => tag(text().roles[role] ?? role)
/** @param {string} layer */
const layerView = layer => [roleTag(roleOf(layer)), ' ', el('code', {}, layer.slice(roleOf(layer).length + 1))]

/** @param {RowInfo['values']} values */
const valuesView = values =>
  el('table', 'row-values',
    el('thead', {}, el('tr', {}, text().columns.map(title => el('th', {}, title)))),
    el('tbody', {}, values.map(({ path, value, layer, expression }) =>
      el('tr', {},
        el('td', {}, el('code', {}, path)),
        el('td', {}, el('pre', {}, typeof value === 'string' && value ? value : JSON.stringify(value)), expression && el('pre', 'muted', `!!js ${expression}`)),
        el('td', {}, layerView(layer))))))

/** @param {RowInfo} row */
function rowView({ id, name, group, disabled, inert, layers, values }) {
  return el('details', { key: `${group} ${id}`, className: 'config-row' },
    el('summary', {},
      el('b', {}, id),
      el('small', {}, name),
      group && tag(text().inGroup(group)),
      disabled && tag(text().disabled),
      inert && tag(text().inert),
      [...new Set(layers.map(roleOf))].map(roleTag)),
    inert && el('p', 'muted', inert),
    values.length > 0 ? valuesView(values) : el('p', 'muted', text().allDefault),
    el('h3', {}, text().layers),
    el('ol', {}, layers.map(layer => el('li', {}, layerView(layer)))))
}

/** @param {Inspection} inspection @param {(preset: string) => void} choose */
function rowsCard({ rows, presets, preset }, choose) {
  const words = (typed.filter ?? '').toLowerCase().split(/\s+/)
  const matching = rows.filter(row => words.every(word => [row.id, row.name, row.group, ...row.values.map(({ path }) => path)].join(' ').toLowerCase().includes(word)))
  /** @param {string} title @param {RowInfo[]} some */
  const part = (title, some) => some.length > 0 && el('div', {}, el('h3', 'muted', title), some.map(rowView))
  /** @param {Event} event */
  const onchange = event => choose(/** @type {HTMLSelectElement} */ (event.target).value)
  return card(text().rows,
    el('div', 'inline',
      el('input', { type: 'search', placeholder: text().filter, ariaLabel: text().filter, ...bound(typed, 'filter') }),
      select({ ariaLabel: text().preset, onchange }, presets.map(({ name }) => name), preset ?? '')),
    part(text().everyPreset, matching.filter(row => !row.inPreset)),
    part(text().ofPreset(preset ?? ''), matching.filter(row => row.inPreset)),
    matching.length === 0 && el('p', 'muted', text().noMatch))
}

/** @param {Inspection} inspection @param {(preset: string) => void} choose */
function inspectionView(inspection, choose) {
  const { workspace, preset, editFault, startFault, warnings, presets, skills, skillFaults, routes } = inspection
  return [
    el('p', 'muted', workspace),
    editFault && el('section', 'card fault', faultView(text().keptServing, editFault)),
    startFault && el('section', 'card fault', faultView(text().cannotStart, startFault)),
    warnings.length > 0 && card(text().warnings, warnings.map(warning => el('pre', 'config-warning', readable(warning)))),
    card(text().presets, el('div', {}, presets.map(item => itemView(item, startFault !== null && item.name === preset)))),
    card(text().skills, skillFaults.map(faultText), skills.length > 0 ? el('div', {}, skills.map(item => itemView(item))) : el('p', 'muted', text().none)),
    routes.length > 0 && routesCard(routes),
    rowsCard(inspection, choose),
  ]
}

/** @type {Route} */
export async function inspectScreen(main, signal) {
  /** @type {Inspection | undefined} */
  let inspection

  async function load() {
    const { preset } = typed
    const loaded = await get('inspect', { workspace: sessionStorage.getItem('workspace') ?? undefined, preset }, signal)
    if (preset === typed.preset) inspection = loaded
  }

  /** @param {string} preset */
  function choose(preset) {
    typed.preset = preset
    load().catch(showError).then(draw)
  }

  const loading = keepLoaded(signal, load)
  const draw = mount(main, signal, () =>
    el('main', 'sheet', el('h1', {}, text().inspect), inspection ? inspectionView(inspection, choose) : loading.view()))
}

// The list of all workflow runs in `$DSH_HOME`, including those started elsewhere.
import { badge, h } from '../page/dom.js'
import { formatCost } from '../page/format.js'
import { get, poll } from './api.js'
import { errorCard } from './controls.js'
import { ago } from './sidebar.js'
import { text } from './text.js'

const REFRESH_MS = 1500

/** @param {Pick<RunReport, 'id' | 'name' | 'status' | 'cwd' | 'createdAt'> & { cost: number | null }} run */
const runLink = ({ id, name, status, cwd, createdAt, cost }) =>
  h('a', { href: `#/run/${id}`, className: 'listed' }, h('span', {}, h('b', {}, name), h('small', {}, `${id} · ${cwd}`)), h('small', {}, cost === null ? ago(createdAt) : `${formatCost(cost)} · ${ago(createdAt)}`), badge(status))

/** @type {Route} */
export async function runsScreen(main, signal) {
  const list = h('div', 'stack')
  main.append(h('main', 'sheet', h('h1', {}, text().runs), list))
  let drawn = ''
  await poll(REFRESH_MS, signal, async () => {
    const { runs, faults } = await get('runs', {}, signal)
    const body = runs.length > 0 ? runs.map(runLink) : [h('p', 'muted', text().noRuns), h('pre', 'output', "qdsh workflow run audit.js --files 'src/**/*.rs'")]
    const fresh = [h('section', 'card list', ...body), ...faults.map((/** @type {string} */ fault) => errorCard('', fault))]
    // Redraw only on a change, so that the focus is not lost.
    const key = fresh.map(element => element.outerHTML).join()
    if (key !== drawn) list.replaceChildren(...fresh)
    drawn = key
  })
}

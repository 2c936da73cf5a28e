// The list of all workflow runs in `$DSH_HOME`, including those started elsewhere.
import { formatCost, formatCount } from '../page/format.js'
import { el } from '../page/render.js'
import { statusBadge } from '../page/section.js'
import { words } from '../page/words.js'
import { get, isOnline, poll } from './api.js'
import { text } from './run-text.js'
import { ago } from './sidebar.js'
import { mount } from './view.js'
import { button, errorCard } from './widgets.js'

const REFRESH_MS = 1500
const RUNS_AT_ONCE = 100

/** @param {RunList['runs'][number]} run */
const runLink = ({ id, name, status, cwd, createdAt, cost }) =>
  el('a', { key: id, href: `#/run/${id}`, className: 'listed' },
    el('span', {}, el('b', {}, name), el('small', {}, `${id} · ${cwd}`)),
    el('small', {}, cost === null ? ago(createdAt) : `${formatCost(cost)} · ${ago(createdAt)}`),
    statusBadge(status === 'running' && !isOnline() ? 'unknown' : status))

/** @type {Route} */
export async function runsScreen(main, signal) {
  /** @type {RunList | undefined} */
  let list
  let shown = RUNS_AT_ONCE
  /** @param {RunList} list */
  const listCard = ({ runs }) => el('section', 'card list',
    runs.slice(0, shown).map(runLink),
    runs.length > shown && button(words.more(formatCount(runs.length - shown)), 'more runs', () => (shown += RUNS_AT_ONCE), 'quiet'),
    runs.length === 0 && [el('p', 'muted', text().noRuns), el('pre', 'output', "qdsh workflow run audit --files 'src/**/*.rs'")])
  const draw = mount(main, signal, () =>
    el('main', 'sheet', el('h1', {}, text().runs), list && el('div', 'stack', listCard(list), list.faults.map(fault => errorCard('', fault)))))
  await poll(REFRESH_MS, signal, async () => {
    list = await get('runs', { sizes: 'false' }, signal)
    draw()
  })
}

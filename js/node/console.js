// Everything goes to stderr, since stdout carries the agent's answer.
import native from 'qdsh:native'

/** Plain strings skip the formatter, which is costly to compile. @param {unknown[]} values @returns {string} */
const format = values =>
  values.every(value => typeof value === 'string' && !value.includes('%'))
    ? values.join(' ')
    : native.load('qdsh:node/internal/format.js').format(...values)

let indent = ''
/** @type {Map<string, number>} */
const counts = new Map()
/** @type {Map<string, number>} */
const starts = new Map()

/** @param {unknown[]} values */
const log = (...values) => native.print(`${format(values).replace(/^/gm, indent)}\n`)

/** @param {unknown[]} values */
function group(...values) {
  if (values.length > 0) log(...values)
  indent += '  '
}

/** @param {unknown[]} values */
function timeLog(label = 'default', ...values) {
  const start = starts.get(label)
  if (start !== undefined) log('%s: %sms', label, ((native.uptime() - start) * 1000).toFixed(3), ...values)
}

const console = {
  log, info: log, debug: log, warn: log, error: log, table: log, group, groupCollapsed: group, timeLog,
  groupEnd() { indent = indent.slice(2) },
  /** @param {unknown} value @param {object} [options] */
  dir: (value, options) => log('%s', native.load('node:util').inspect(value, options)),
  /** @param {unknown[]} values */
  trace: (...values) => log('Trace: %s\n%s', format(values), new Error().stack?.split('\n').slice(1).join('\n').trimEnd()),
  /** @param {unknown} holds @param {unknown[]} values */
  assert(holds, ...values) {
    if (!holds) log('%s', values.length > 0 ? `Assertion failed: ${format(values)}` : 'Assertion failed')
  },
  count(label = 'default') {
    counts.set(label, (counts.get(label) ?? 0) + 1)
    log('%s: %d', label, counts.get(label))
  },
  countReset(label = 'default') { counts.delete(label) },
  time(label = 'default') { starts.set(label, native.uptime()) },
  timeEnd(label = 'default') {
    timeLog(label)
    starts.delete(label)
  },
}

export default console

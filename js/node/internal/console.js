// `console`, over any two functions that write text.
import native from 'qdsh:native'
import { load } from './lazy.js'

/** Plain strings skip the formatter, which is costly to compile. @param {unknown[]} values @returns {string} */
const format = values =>
  values.every(value => typeof value === 'string' && !value.includes('%')) ? values.join(' ') : load('internal/format.js').format(...values)

/** @param {(text: string) => void} out @param {(text: string) => void} err */
export function createConsole(out, err) {
  let indent = ''
  /** @type {Map<string, number>} */
  const counts = new Map()
  /** @type {Map<string, number>} */
  const starts = new Map()

  /** @param {(text: string) => void} write */
  const logger = write => (/** @type {unknown[]} */ ...values) => void write(`${format(values).replace(/^/gm, indent)}\n`)
  const [log, error] = [logger(out), logger(err)]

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

  return {
    log, info: log, debug: log, warn: error, error, table: log, dirxml: log, group, groupCollapsed: group, timeLog,
    groupEnd() { indent = indent.slice(2) },
    /** @param {unknown} value @param {object} [options] */
    dir: (value, options) => log('%s', load('internal/inspect.js').inspect(value, options)),
    /** @param {unknown[]} values */
    trace: (...values) => error('Trace: %s\n%s', format(values), new Error().stack?.split('\n').slice(1).join('\n').trimEnd()),
    /** @param {unknown} holds @param {unknown[]} values */
    assert(holds, ...values) {
      if (!holds) error('%s', values.length > 0 ? `Assertion failed: ${format(values)}` : 'Assertion failed')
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
}

// Numeric dates and times, with time zones, in the locales that plugins name most.
import native from 'qdsh:native'
import { unsupported } from '../../node/internal/errors.js'

const DATE = ['month', 'day', 'year']
const TIME = ['hour', 'minute', 'second']
const OTHER_OPTIONS = ['weekday', 'dateStyle', 'timeStyle', 'timeZoneName', 'dayPeriod', 'fractionalSecondDigits', 'calendar', 'numberingSystem']

const ISO = ['year', 'month', 'day']
/** How each locale writes a date: its order and separator, what stands before the time, and the names of the day's halves. */
const LOCALES = [
  { locale: 'en-US', names: /^en(-us)?$/i, order: DATE, separator: '/', comma: ', ', cycle: 'h12', periods: ['AM', 'PM'] },
  { locale: 'en-GB', names: /^en-gb$/i, order: ISO.toReversed(), separator: '/', pads: true, comma: ', ', cycle: 'h23', periods: ['am', 'pm'] },
  { locale: 'en-CA', names: /^en-ca$/i, order: ISO, separator: '-', pads: true, comma: ', ', cycle: 'h12', periods: ['a.m.', 'p.m.'] },
  { locale: 'sv-SE', names: /^sv(-se)?$/i, order: ISO, separator: '-', pads: true, comma: ' ', cycle: 'h23', periods: ['fm', 'em'] },
  { locale: 'zh-CN', names: /^zh(-hans)?(-cn)?$/i, order: ISO, separator: '/', comma: ' ', cycle: 'h23' },
]

const systemZone = () => native.processFacts().env.TZ?.replace(/^:/, '') || native.systemZone() || 'UTC'

/** @typedef {{ type: string, value: string }} Part */

/** @param {Part[][]} groups @param {string} value */
const joined = (groups, value) => groups.filter(group => group.length > 0).flatMap((group, index) => (index ? [{ type: 'literal', value }, ...group] : group))

export class DateTimeFormat {
  #options
  #style
  /** The engine knows the system's offset even where no zone file names it. */
  #isLocal

  /** @param {string | string[]} [locales] @param {Record<string, any>} options */
  constructor(locales, options = {}) {
    const [locale = 'en-US'] = [locales ?? []].flat()
    const style = LOCALES.find(({ names }) => names.test(locale))
    if (!style) throw unsupported(`Intl.DateTimeFormat for the locale ${locale}`)
    this.#style = style
    this.#isLocal = options.timeZone === undefined
    const fields = [...DATE, ...TIME].filter(name => options[name])
    const refused = OTHER_OPTIONS.find(name => options[name]) ?? fields.find(name => !['numeric', '2-digit'].includes(options[name]))
    if (refused) throw unsupported(`Intl.DateTimeFormat with ${refused}: '${options[refused]}'`)
    if (options.era && options.era !== 'short') throw unsupported(`Intl.DateTimeFormat with era: '${options.era}'`)
    const timeZone = options.timeZone ?? systemZone()
    if (options.timeZone !== undefined && native.zoneOffset(timeZone, 0) === undefined) throw new RangeError(`Invalid time zone specified: ${timeZone}`)
    const styles = Object.fromEntries(fields.length > 0 ? fields.map(name => [name, options[name]]) : DATE.map(name => [name, 'numeric']))
    const hourCycle = options.hour12 === undefined ? (options.hourCycle ?? style.cycle) : options.hour12 ? 'h12' : 'h23'
    // The other locales have further patterns for a part of a date, or a lone hour.
    const isWhole = [DATE, TIME.slice(0, 2)].every(group => group.every(name => styles[name]) || !group.some(name => styles[name]))
    const lacksPeriods = styles.hour && hourCycle.startsWith('h1') && !style.periods
    if (style !== LOCALES[0] && (!isWhole || lacksPeriods || options.era)) throw unsupported(`Intl.DateTimeFormat with these fields in ${locale}`)
    /** @type {Record<string, any>} */
    this.#options = { locale: style.locale, calendar: 'gregory', numberingSystem: 'latn', timeZone, ...styles, ...(styles.hour && { hourCycle }), ...(options.era && { era: 'short' }) }
  }

  resolvedOptions() { return { ...this.#options } }

  get format() { return (/** @type {Date | number | undefined} */ date) => this.formatToParts(date).map(part => part.value).join('') }

  /** @param {Date | number} date */
  formatToParts(date = Date.now()) {
    const [options, style] = [this.#options, this.#style]
    const offset = this.#isLocal ? -60 * new Date(date).getTimezoneOffset() : native.zoneOffset(options.timeZone, Number(date))
    if (offset === undefined || Number.isNaN(offset + Number(date))) throw new RangeError('Invalid time value')
    const local = new Date(Number(date) + offset * 1000)
    const [year, hour, isTwelve] = [local.getUTCFullYear(), local.getUTCHours(), ['h11', 'h12'].includes(options.hourCycle)]
    /** @type {Record<string, number>} */
    const hours = { h11: hour % 12, h12: hour % 12 || 12, h23: hour, h24: hour || 24 }
    /** @type {Record<string, number>} */
    const values = {
      year: year > 0 ? year : 1 - year, month: local.getUTCMonth() + 1, day: local.getUTCDate(),
      hour: hours[options.hourCycle], minute: local.getUTCMinutes(), second: local.getUTCSeconds(),
    }
    const hasClock = TIME.filter(name => options[name]).length > 1
    /** @param {string} type */
    function part(type) {
      const isPadded = options[type] === '2-digit' || (type === 'hour' ? !isTwelve : TIME.includes(type) ? hasClock : type !== 'year' && style.pads)
      return options[type] ? [{ type, value: isPadded ? `0${values[type]}`.slice(-2) : `${values[type]}` }] : []
    }
    const era = options.era ? [{ type: 'era', value: year > 0 ? 'AD' : 'BC' }] : []
    const period = isTwelve && style.periods ? [{ type: 'dayPeriod', value: style.periods[hour < 12 ? 0 : 1] }] : []
    return joined([joined([joined(style.order.map(part), style.separator), era], ' '), joined([joined(TIME.map(part), ':'), period], ' ')], style.comma)
  }
}

/**
 * `toLocaleString` and its relatives. Their text is for people, so a form that qdsh lacks becomes the numeric one of en-US.
 * @param {Date} date @param {'' | 'Date' | 'Time'} kind @param {string | string[]} [locales] @param {Record<string, any>} options
 */
export function toLocaleString(date, kind, locales, options = {}) {
  if (Number.isNaN(date.getTime())) return 'Invalid Date'
  const fields = { '': [...DATE, ...TIME], Date: DATE, Time: TIME }[kind]
  const numeric = Object.fromEntries(fields.map(name => [name, 'numeric']))
  try {
    return new DateTimeFormat(locales, fields.some(name => options[name]) ? options : { ...options, ...numeric }).format(date)
  } catch (/** @type {any} */ error) {
    if (error.code !== 'ERR_NOT_SUPPORTED') throw error
    return new DateTimeFormat('en-US', { ...numeric, timeZone: options.timeZone, hour12: options.hour12 }).format(date)
  }
}

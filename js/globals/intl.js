// As much of `Intl` as common packages need: numeric dates in en-US with time zones, English lists, and segments.
import native from 'qdsh:native'
import { complete } from '../host/unsupported.js'
import { unsupported } from '../node/internal/errors.js'

const DATE = ['month', 'day', 'year']
const TIME = ['hour', 'minute', 'second']
const OTHER_OPTIONS = ['weekday', 'dateStyle', 'timeStyle', 'timeZoneName', 'dayPeriod', 'fractionalSecondDigits', 'calendar', 'numberingSystem']

const systemZone = () => native.processFacts().env.TZ?.replace(/^:/, '') || native.systemZone() || 'UTC'

/** @param {string} format @param {string | string[]} [locales] */
function checkEnglish(format, locales) {
  const [locale = 'en-US'] = [locales ?? []].flat()
  if (!/^en(-us)?$/i.test(locale)) throw unsupported(`Intl.${format} for the locale ${locale}`)
}

/** @typedef {{ type: string, value: string }} Part */

/** @param {Part[][]} groups @param {string} value */
const joined = (groups, value) => groups.filter(group => group.length > 0).flatMap((group, index) => (index ? [{ type: 'literal', value }, ...group] : group))

class DateTimeFormat {
  #options

  /** @param {string | string[]} [locales] @param {Record<string, any>} options */
  constructor(locales, options = {}) {
    checkEnglish('DateTimeFormat', locales)
    const fields = [...DATE, ...TIME].filter(name => options[name])
    const refused = OTHER_OPTIONS.find(name => options[name]) ?? fields.find(name => !['numeric', '2-digit'].includes(options[name]))
    if (refused) throw unsupported(`Intl.DateTimeFormat with ${refused}: '${options[refused]}'`)
    if (options.era && options.era !== 'short') throw unsupported(`Intl.DateTimeFormat with era: '${options.era}'`)
    const timeZone = options.timeZone ?? systemZone()
    if (options.timeZone !== undefined && native.zoneOffset(timeZone, 0) === undefined) throw new RangeError(`Invalid time zone specified: ${timeZone}`)
    const styles = Object.fromEntries(fields.length > 0 ? fields.map(name => [name, options[name]]) : DATE.map(name => [name, 'numeric']))
    const hourCycle = options.hour12 === undefined ? (options.hourCycle ?? 'h12') : options.hour12 ? 'h12' : 'h23'
    /** @type {Record<string, any>} */
    this.#options = { locale: 'en-US', calendar: 'gregory', numberingSystem: 'latn', timeZone, ...styles, ...(styles.hour && { hourCycle }), ...(options.era && { era: 'short' }) }
  }

  resolvedOptions() { return { ...this.#options } }

  get format() { return (/** @type {Date | number | undefined} */ date) => this.formatToParts(date).map(part => part.value).join('') }

  /** @param {Date | number} date */
  formatToParts(date = Date.now()) {
    const options = this.#options
    const offset = Number.isFinite(Number(date)) ? native.zoneOffset(options.timeZone, Number(date)) : undefined
    if (offset === undefined) throw new RangeError('Invalid time value')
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
      const isPadded = options[type] === '2-digit' || (type === 'hour' ? !isTwelve : hasClock && TIME.includes(type))
      return options[type] ? [{ type, value: isPadded ? `0${values[type]}`.slice(-2) : `${values[type]}` }] : []
    }
    const era = options.era ? [{ type: 'era', value: year > 0 ? 'AD' : 'BC' }] : []
    const period = isTwelve ? [{ type: 'dayPeriod', value: hour < 12 ? 'AM' : 'PM' }] : []
    return joined([joined([joined(DATE.map(part), '/'), era], ' '), joined([joined(TIME.map(part), ':'), period], ' ')], ', ')
  }
}

/** The last word of a list, by its type and style. @type {Record<string, Record<string, string>>} */
const LIST_WORDS = { conjunction: { long: 'and', short: '&' }, disjunction: { long: 'or', short: 'or', narrow: 'or' } }

class ListFormat {
  #word

  /** @param {string | string[]} [locales] */
  constructor(locales, { type = 'conjunction', style = 'long' } = {}) {
    checkEnglish('ListFormat', locales)
    this.#word = LIST_WORDS[type]?.[style]
    if (!this.#word) throw unsupported(`Intl.ListFormat with type: '${type}' and style: '${style}'`)
  }

  /** @param {Iterable<string>} list */
  format(list = []) {
    const items = [...list]
    return items.length < 3 ? items.join(` ${this.#word} `) : `${items.slice(0, -1).join(', ')}, ${this.#word} ${items.at(-1)}`
  }
}

class Segmenter {
  #granularity

  /** @param {unknown} [_locales] Unicode's rules are the same for all. */
  constructor(_locales, { granularity = 'grapheme' } = {}) {
    if (!['grapheme', 'word', 'sentence'].includes(granularity)) throw new RangeError(`Invalid granularity: ${granularity}`)
    this.#granularity = granularity
  }

  resolvedOptions() { return { locale: 'en-US', granularity: this.#granularity } }

  /** @param {unknown} text */
  segment(text) {
    const input = `${text}`
    let end = 0
    const segments = native.segmentLengths(input, this.#granularity).map(length => {
      const [index, segment] = [end, input.slice(end, (end += length))]
      return { segment, index, input, ...(this.#granularity === 'word' && { isWordLike: /[\p{L}\p{N}]/u.test(segment) }) }
    })
    return {
      [Symbol.iterator]: () => segments.values(),
      containing: (at = 0) => (at < input.length ? segments.findLast(({ index }) => index <= at) : undefined),
    }
  }
}

// Code tests for the newer members before it uses them, so those stay undefined.
export const Intl = complete(
  { DateTimeFormat: new Proxy(DateTimeFormat, { apply: (_, __, args) => new DateTimeFormat(...args) }), ListFormat, Segmenter },
  'Intl',
  ['Collator', 'NumberFormat', 'PluralRules'],
)

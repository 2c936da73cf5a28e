// As much of `Intl` as common packages need: numeric dates, English lists, and segments.
import native from 'qdsh:native'
import { complete } from '../host/unsupported.js'
import { unsupported } from '../node/internal/errors.js'
import { DateTimeFormat } from './intl/dates.js'

/** The last word of a list, by its type and style. @type {Record<string, Record<string, string>>} */
const LIST_WORDS = { conjunction: { long: 'and', short: '&' }, disjunction: { long: 'or', short: 'or', narrow: 'or' } }

class ListFormat {
  #word

  /** @param {string | string[]} [locales] */
  constructor(locales, { type = 'conjunction', style = 'long' } = {}) {
    const [locale = 'en-US'] = [locales ?? []].flat()
    if (!/^en(-us)?$/i.test(locale)) throw unsupported(`Intl.ListFormat for the locale ${locale}`)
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

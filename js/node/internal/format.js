import { inspect } from './inspect.js'

/** @param {any} value @param {(value: any) => number} convert */
const numeric = (value, convert) => (typeof value === 'symbol' ? 'NaN' : inspect(typeof value === 'bigint' ? value : convert(value)))

/** @param {any} value */
const hasCustomToString = value => typeof value.toString === 'function' && !`${value.toString}`.includes('[native code]')

/** @type {Record<string, (value: any, options: object) => string>} */
const PLACEHOLDERS = {
  s(value, options) {
    if (typeof value === 'number' || typeof value === 'bigint') return inspect(value)
    return typeof value === 'object' && value && !hasCustomToString(value) ? inspect(value, { ...options, depth: 0 }) : String(value)
  },
  d: value => numeric(value, Number),
  i: value => numeric(value, Number.parseInt),
  f: value => numeric(value, Number.parseFloat),
  j(value) {
    try {
      return `${JSON.stringify(value)}`
    } catch (error) {
      if (/circular/i.test(`${error}`)) return '[Circular]'
      throw error
    }
  },
  o: (value, options) => inspect(value, { ...options, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => '',
}

/** @param {object} options @param {unknown[]} values */
export function formatWithOptions(options, ...values) {
  if (typeof values[0] === 'string' && values.length > 1) {
    const filled = String(values.shift()).replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === '%') return '%'
      return values.length > 0 ? PLACEHOLDERS[letter](values.shift(), options) : whole
    })
    values.unshift(filled)
  }
  return values.map(value => (typeof value === 'string' ? value : inspect(value, options))).join(' ')
}

/** @param {unknown[]} values */
export const format = (...values) => formatWithOptions({}, ...values)

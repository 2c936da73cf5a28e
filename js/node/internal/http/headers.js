// Checking headers that are sent, and merging those that are received.
import native from 'qdsh:native'
import { TOKEN } from '../../../globals/headers.js'
import { coded } from '../errors.js'

export const MAX_HEADER_SIZE = 16 * 1024

/** @type {Record<number, string>} */
export const STATUS_CODES = {}
for (let status = 100; status < 512; status++) {
  const reason = native.statusReason(status)
  if (reason) STATUS_CODES[status] = reason
}

/** Of these, Node keeps the first value. */
const SINGLE = new Set(`age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since
  last-modified location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/))

/** @param {unknown} name */
export function validateHeaderName(name, label = 'Header name') {
  if (typeof name !== 'string' || !TOKEN.test(name)) throw coded('ERR_INVALID_HTTP_TOKEN', `${label} must be a valid HTTP token, not ${JSON.stringify(name)}`)
}

/** The message leaves the value out, since it may be an API key. @param {string} name @param {unknown} value */
export function validateHeaderValue(name, value) {
  if (value === undefined) throw coded('ERR_HTTP_INVALID_HEADER_VALUE', `The header ${name} has the value undefined`)
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`)) throw coded('ERR_INVALID_CHAR', `${name} has a control character, or one outside Latin-1`)
}

/** @param {any} headers An object, a `Headers` or `Map`, a list of pairs, or names and values in turn. @returns {[string, any][]} */
export function pairsOf(headers) {
  if (!headers?.[Symbol.iterator]) return Object.entries(headers ?? {})
  const list = [...headers]
  if (Array.isArray(list[0])) return list
  if (list.length % 2 !== 0) throw coded('ERR_INVALID_ARG_VALUE', 'A list of headers must have a value after each name')
  return Array.from({ length: list.length / 2 }, (_, index) => [list[2 * index], list[2 * index + 1]])
}

/** Checks each line again, since an array or object may have changed since it was set. @param {Iterable<[string, any]>} pairs */
export function toLines(pairs) {
  let lines = ''
  for (const [name, given] of pairs) {
    validateHeaderName(name)
    const values = [given].flat().map(String)
    for (const value of values.length > 1 && name.toLowerCase() === 'cookie' ? [values.join('; ')] : values) {
      validateHeaderValue(name, value)
      lines += `${name}: ${value}\r\n`
    }
  }
  return lines
}

/** @param {string[]} raw @returns {Record<string, string[]>} */
export function distinct(raw) {
  const headers = Object.create(null)
  for (const [name, value] of pairsOf(raw)) (headers[name.toLowerCase()] ??= []).push(value)
  return headers
}

/** @param {string[]} raw */
export function merge(raw, joinDuplicates = false) {
  return Object.fromEntries(Object.entries(distinct(raw)).map(([name, values]) => {
    if (name === 'set-cookie') return [name, values]
    return [name, SINGLE.has(name) && !joinDuplicates ? values[0] : values.join(name === 'cookie' ? '; ' : ', ')]
  }))
}

/** Whether a header's list has this word. @param {unknown} value @param {string} word */
export const lists = (value, word) => `${value ?? ''}`.toLowerCase().split(',').some(item => item.trim() === word)

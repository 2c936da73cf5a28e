// Computes a namespace's new section, and the smallest changes to the file that lead to it.
import { deepEqualJson } from '../../packages/dsh-settings.js'

/** @typedef {Record<string, any>} Section */
/** @typedef {{ op: 'set' | 'unset', path: string[], value?: unknown }} Operation */

/** @param {any} value @returns {value is Section} */
export const isMap = value => typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value))

/** @type {(map: Section, key: string) => any} */
const own = (map, key) => (Object.hasOwn(map, key) ? map[key] : undefined)

/** @type {(under: any, over: any) => any} Maps merge key by key; any other value is replaced. */
export function merge(under, over) {
  if (!isMap(under) || !isMap(over)) return structuredClone(over === undefined ? under : over)
  return Object.fromEntries(Object.keys({ ...under, ...over }).map(key => [key, merge(own(under, key), own(over, key))]))
}

/**
 * A copy of `value`. Throws for anything that the file would not give back as it was.
 * @template T
 * @param {T} value
 * @returns {T}
 */
export function copyJson(value) {
  /** @this {any} @param {string} key */
  function check(key) {
    const item = this[key]
    if (item === undefined && !Array.isArray(this)) return item
    if (typeof item === 'string' && item.isWellFormed()) return item
    if (item === null || typeof item === 'boolean' || Number.isFinite(item) || Array.isArray(item) || isMap(item)) return item
    throw new TypeError(`settings hold only JSON data, which the value at "${key}" is not`)
  }
  return JSON.parse(JSON.stringify(value, check))
}

/** @type {(section: any, operation: Operation) => any} */
export function applyOperation(section, { op, path: [key, ...rest], value }) {
  if (key === undefined) return op === 'set' ? value : undefined
  if (op === 'unset' && !(isMap(section) && Object.hasOwn(section, key))) return section
  const map = isMap(section) ? section : {}
  const entries = Object.entries({ ...map, [key]: applyOperation(own(map, key), { op, path: rest, value }) })
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined))
}

/**
 * Values that stay the same are not rewritten, so they keep their comments and spelling.
 * @param {unknown} before
 * @param {unknown} after
 * @param {string[]} path
 * @returns {object[]} In the shape that Rust takes.
 */
export function changes(before, after, path = []) {
  if (deepEqualJson(before, after)) return []
  if (after === undefined) return [{ unset: path }]
  if (!isMap(before) || !isMap(after)) return [{ set: [path, after] }]
  // Additions come first, so that a map is not emptied and written anew on the way.
  return Object.keys({ ...after, ...before }).flatMap(key => changes(own(before, key), own(after, key), [...path, key]))
}

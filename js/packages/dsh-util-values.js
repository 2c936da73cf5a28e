// `@deepseek-ai/dsh-util-values`: helpers for plain data.

const isPlain = (/** @type {unknown} */ value) => Array.isArray(value) || Object.getPrototypeOf(value ?? 0) === Object.prototype

/** @template T @param {T} value @returns {T} */
export function deepFreeze(value) {
  const reached = new Set([value])
  for (const item of reached) {
    // Signals and other live objects must stay mutable.
    if (isPlain(item)) for (const inner of Object.values(/** @type {any} */ (Object.freeze(item)))) reached.add(inner)
  }
  return value
}

/** @type {(one: any, other: any) => boolean} */
export function deepEqualJson(one, other) {
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object') return one === other
  const keys = Object.keys(one)
  const isSameShape = Array.isArray(one) === Array.isArray(other) && keys.length === Object.keys(other).length
  return isSameShape && keys.every(key => Object.hasOwn(other, key) && deepEqualJson(one[key], other[key]))
}

/** A copy of a value that JSON holds without loss, or else undefined. @param {unknown} value */
export function snapshotJsonValue(value) {
  /** @this {any} @param {string} key @param {unknown} converted */
  function lossless(key, converted) {
    const item = this[key]
    const isObject = typeof item === 'object' && (item === null || isPlain(item) || Object.getPrototypeOf(item) === null)
    const isScalar = typeof item === 'string' || typeof item === 'boolean' || (Number.isFinite(item) && !Object.is(item, -0))
    if (!(isObject || isScalar) || item !== converted) throw new TypeError('not JSON')
    return item
  }
  try {
    return JSON.parse(JSON.stringify(value, lossless))
  } catch {
    return undefined
  }
}

/** @param {unknown} value */
export const isJsonValue = value => snapshotJsonValue(value) !== undefined

/** @param {unknown} value @param {string} [where] @returns {never} */
export function assertNever(value, where) {
  throw new Error(`unexpected ${JSON.stringify(value)}${where ? ` in ${where}` : ''}`)
}

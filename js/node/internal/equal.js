// Deep equality, strict or loose, as `assert` and `util` define it.

/** @param {unknown} value */
const isObject = value => typeof value === 'object' && value !== null

/** What an object holds apart from its enumerable properties and its entries. @param {any} value @returns {unknown} */
function content(value) {
  if (value instanceof Error) return [value.name, value.message, value.cause]
  if (value instanceof RegExp) return String(value)
  if (value instanceof ArrayBuffer) return new Uint8Array(value)
  if (value instanceof DataView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  if (Array.isArray(value)) return value.length
  if (value instanceof Map || value instanceof Set) return value.size
  if ([Date, Number, String, Boolean, BigInt, Symbol].some(Kind => value instanceof Kind)) return value.valueOf()
  return value[Symbol.toStringTag] === 'URL' ? value.href : undefined
}

/** @param {any} left @param {any} right */
// oxlint-disable-next-line eqeqeq -- loose equality is the point
export const looselyEqual = (left, right) => left == right || Object.is(left, right)

/**
 * @param {any} left
 * @param {any} right
 * @param {boolean} strict
 * @param {[object, object][]} path The pairs being compared, which count as equal when a cycle comes back to them.
 * @returns {boolean}
 */
export function deepEqual(left, right, strict, path = []) {
  if (!isObject(left) && !isObject(right)) return strict ? Object.is(left, right) : looselyEqual(left, right)
  if (!isObject(left) || !isObject(right)) return false
  if (left === right || path.some(pair => pair[0] === left && pair[1] === right)) return true
  if (strict && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false
  if (Object.prototype.toString.call(left) !== Object.prototype.toString.call(right)) return false

  /** @param {unknown} one @param {unknown} other */
  const same = (one, other) => deepEqual(one, other, strict, [...path, [left, right]])
  /** @param {object} value */
  const keysOf = value => (strict ? Reflect.ownKeys({ ...value }) : Object.keys(value))
  const keys = keysOf(left)
  if (keys.length !== keysOf(right).length || !same(content(left), content(right))) return false
  if (!keys.every(key => Object.hasOwn(right, key) && same(Reflect.get(left, key), Reflect.get(right, key)))) return false
  if (!(left instanceof Map || left instanceof Set)) return true
  const unmatched = [.../** @type {Iterable<unknown>} */ (right)]
  return [...left].every(entry => {
    const index = unmatched.findIndex(other => same(entry, other))
    return index >= 0 && unmatched.splice(index, 1).length > 0
  })
}

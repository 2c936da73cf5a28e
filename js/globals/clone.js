/** @type {any[]} */
const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]
const UNCLONABLE = [Promise, WeakMap, WeakSet, WeakRef]

/** An empty value of the same kind, or a whole copy if it can hold no other value. @param {any} value @returns {any} */
function shell(value) {
  if (Array.isArray(value)) return Object.assign([], { length: value.length })
  if (value instanceof Map) return new Map()
  if (value instanceof Set) return new Set()
  if (value instanceof Date) return new Date(value.getTime())
  if (value instanceof RegExp) return new RegExp(value.source, value.flags)
  if (value instanceof ArrayBuffer) return value.slice(0)
  if ([Number, String, Boolean, BigInt].some(Kind => value instanceof Kind)) return Object(value.valueOf())
  if (!(value instanceof Error)) return {}
  const Kind = ERRORS.find(kind => kind.name === value.name) ?? Error
  return Object.defineProperty(new Kind(value.message), 'stack', { value: value.stack, writable: true, configurable: true })
}

/** @param {any} value @param {Map<unknown, unknown>} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol' || UNCLONABLE.some(Kind => value instanceof Kind)) {
    throw new DOMException(`${String(value)} could not be cloned.`, 'DataCloneError')
  }
  if (typeof value !== 'object' || value === null) return value
  if (copies.has(value)) return copies.get(value)
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, Reflect.get(value, Symbol.toStringTag))
    const view = new View(clone(value.buffer, copies), value.byteOffset, value.byteLength / (View.BYTES_PER_ELEMENT ?? 1))
    copies.set(value, view)
    return view
  }
  const copy = shell(value)
  copies.set(value, copy)
  /** @param {string} key @param {boolean} enumerable */
  const carry = (key, enumerable) =>
    Object.defineProperty(copy, key, { value: clone(value[key], copies), enumerable, writable: true, configurable: true })
  if (copy instanceof Map) for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies))
  else if (copy instanceof Set) for (const item of value) copy.add(clone(item, copies))
  else if (copy instanceof Error && 'cause' in value) carry('cause', false)
  else if (Array.isArray(copy) || copy.constructor === Object) for (const key of Object.keys(value)) carry(key, true)
  return copy
}

/** @param {unknown} value @param {{ transfer?: ArrayBuffer[] }} [options] */
export function structuredClone(value, options) {
  return clone(value, new Map(options?.transfer?.map(buffer => [buffer, buffer.transfer()])))
}

// How each kind of Schemastery schema reads a value, and how it is written in a message.
import { isRecord } from './values.js'

/** @typedef {import('../schemastery.js').Schema} Schema */
/** @typedef {{ path?: PropertyKey[], autofix?: boolean, ignore?: (value: any, schema: Schema) => boolean }} Options */
/**
 * `partial` is set inside an intersection, where the other members account for the other keys.
 * @typedef {(value: any, schema: Schema, options: Options, partial: boolean) => any} Reader
 */

export class ValidationError extends TypeError {
  /** @param {string} message @param {Options} options */
  constructor(message, options) {
    const steps = (options.path ?? []).map(key => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    super(steps.length > 0 ? `$${steps.join('')} ${message}` : message)
    this.name = 'ValidationError'
    this.options = options
  }

  /** @param {unknown} error @returns {error is ValidationError} */
  static is(error) {
    return error instanceof ValidationError
  }
}

/** Defaults are copied, so that one plugin's changes never reach the next. @param {any} value @returns {any} */
function copy(value) {
  if (Array.isArray(value)) return value.map(copy)
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]))
}

/** @param {Schema | undefined} schema @returns {any} */
const defaultOf = schema => schema?.meta.default ?? (schema?.type === 'intersect' ? defaultOf(schema.list[0]) : undefined)

/** @type {Reader} */
export function read(value, schema, options, partial) {
  const checked = check(value, schema, options, partial)
  // A volatile field is read with `get()`. In qdsh its value never changes.
  return schema.meta.volatile ? { get: () => checked } : checked
}

/** @type {Reader} */
function check(value, schema, options, partial) {
  if (options.ignore?.(value, schema)) return value
  if (value == null && schema.type !== 'lazy') {
    if (schema.meta.required) throw new ValidationError('missing required value', options)
    const preset = defaultOf(schema)
    if (preset == null) return value
    value = copy(preset)
  }
  const kind = kinds[schema.type]
  if (!kind) throw new ValidationError(`unknown schema type "${schema.type}"`, options)
  try {
    return kind.read(value, schema, options, partial)
  } catch (error) {
    if (schema.meta.loose) return schema.meta.default
    throw error
  }
}

/** @param {unknown} expected @param {unknown} value @param {Options} options @returns {never} */
function refuse(expected, value, options) {
  const shown = typeof value === 'object' || typeof value === 'string' ? JSON.stringify(value) : String(value)
  throw new ValidationError(`expected ${expected} but got ${shown}`, options)
}

/** @param {any} holder @param {string | number} key @param {Schema} schema @param {Options} options */
function member(holder, key, schema, options) {
  try {
    return read(holder[key], schema, { ...options, path: [...(options.path ?? []), key] }, false)
  } catch (error) {
    if (options.autofix) return schema.meta.default
    throw error
  }
}

/** @param {string} what @param {number} size @param {{ min?: number, max?: number }} limits @param {Options} options */
function within(what, size, { min = -Infinity, max = Infinity }, options) {
  if (size < min) refuse(`${what} >= ${min}`, size, options)
  if (size > max) refuse(`${what} <= ${max}`, size, options)
}

/** The entries of `first`, then those of `rest` that it lacks. @param {object} first @param {object} rest */
const filled = (first, rest) => ({ ...first, ...rest, ...first })

/** @param {Schema} schema @param {any} value */
function isInstance({ class: wanted }, value) {
  if (typeof wanted === 'function') return value instanceof wanted
  for (let level = Object.getPrototypeOf(value); level; level = Object.getPrototypeOf(level)) {
    if (level.constructor?.name === wanted) return true
  }
  return false
}

/** A kind that accepts or rejects a value without converting it. @param {(schema: Schema, value: any) => boolean} accepts @returns {Reader} */
const only = accepts => (value, schema, options) => (accepts(schema, value) ? value : refuse(schema, value, options))

/** @type {Record<string, { read: Reader, show?: (schema: Schema, nested: boolean) => string }>} */
export const kinds = {
  any: { read: value => value },
  never: { read: only(() => false) },
  boolean: { read: only((_, value) => typeof value === 'boolean') },
  function: { read: only((_, value) => typeof value === 'function') },
  is: { read: only(isInstance), show: schema => (typeof schema.class === 'string' ? schema.class : schema.class.name) },
  const: {
    read: only((schema, value) => JSON.stringify(value) === JSON.stringify(schema.value)),
    show: schema => JSON.stringify(schema.value),
  },
  string: {
    read(value, { meta }, options) {
      if (typeof value !== 'string') refuse('string', value, options)
      const pattern = meta.pattern && new RegExp(meta.pattern.source, meta.pattern.flags)
      if (pattern && !pattern.test(value)) refuse(`string matching ${pattern}`, value, options)
      within('string length', value.length, meta, options)
      return value
    },
  },
  number: {
    read(value, { meta }, options) {
      if (typeof value !== 'number') refuse('number', value, options)
      within('number', value, meta, options)
      if (!meta.step) return value
      // A decimal step has no exact binary form, so the quotient may be off in its last digits.
      const steps = (value - (meta.min ?? 0)) / meta.step
      const whole = Number.isInteger(Number.isInteger(meta.step) ? steps : Number(steps.toPrecision(14)))
      return whole ? value : refuse(`number multiple of ${meta.step}`, value, options)
    },
  },
  bitset: {
    read(value, { bits }, options) {
      if (typeof value === 'number') return value
      const named = Array.isArray(value) && value.every(name => typeof name === 'string')
      return named ? value.reduce((set, name) => set | (bits[name] ?? 0), 0) : refuse('number or string[]', value, options)
    },
  },
  array: {
    read(value, { inner, meta }, options) {
      if (!Array.isArray(value)) refuse('array', value, options)
      // As in Schemastery, the minimum length does not apply if the items have a default.
      within('array length', value.length, inner.meta.default == null ? meta : { max: meta.max }, options)
      return value.map((_, index) => member(value, index, inner, options))
    },
    show: ({ inner }) => `${inner.toString(true)}[]`,
  },
  tuple: {
    read(value, { list }, options, partial) {
      if (!Array.isArray(value)) refuse('array', value, options)
      return [...list.map((item, index) => member(value, index, item, options)), ...(partial ? [] : value.slice(list.length))]
    },
    show: ({ list }) => `[${list.join(', ')}]`,
  },
  dict: {
    read(value, { inner, sKey }, options, partial) {
      if (!isRecord(value)) refuse('object', value, options)
      const keys = Object.keys(value).filter(key => !partial || 'value' in sKey['~standard'].validate(key))
      return Object.fromEntries(keys.map(key => [read(key, sKey, options, false), member(value, key, inner, options)]))
    },
    show: ({ inner, sKey }) => `{ [key: ${sKey}]: ${inner} }`,
  },
  object: {
    read(value, { dict }, options, partial) {
      if (!isRecord(value)) refuse('object', value, options)
      const entries = Object.entries(dict).map(([key, item]) => [key, member(value, key, item, options)])
      const known = Object.fromEntries(entries.filter(([key, item]) => item != null || key in value))
      return partial ? known : filled(known, value)
    },
    show({ dict }) {
      const fields = Object.entries(dict).map(([key, item]) => `${key}${item.meta.required ? '' : '?'}: ${item}`)
      return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}'
    },
  },
  union: {
    read(value, schema, options, partial) {
      for (const choice of schema.list) {
        try {
          return read(value, choice, options, partial)
        } catch {
          // The next choice may fit.
        }
      }
      return refuse(schema, value, options)
    },
    show: ({ list }, nested) => (nested ? `(${list.join(' | ')})` : list.join(' | ')),
  },
  intersect: {
    read(value, schema, options, partial) {
      const parts = schema.list.map(part => read(value, part, options, true)).filter(part => part != null)
      if (parts.length === 0) return value
      if (parts.every(isRecord)) return [...parts, partial ? {} : value].reduce(filled)
      const agree = parts.every(Array.isArray) || parts.every(part => part === parts[0])
      return agree ? parts[0] : refuse(schema, value, options)
    },
    show: ({ list }) => list.map(part => part.toString(true)).join(' & '),
  },
  transform: {
    read: (value, { inner, callback }, options) => callback(read(value, inner, options, true), options),
    show: ({ inner }, nested) => inner.toString(nested),
  },
  lazy: {
    read(value, schema, options, partial) {
      const built = schema.builder()
      return read(value, built.with({ ...schema.meta, ...built.meta }), options, partial)
    },
  },
}

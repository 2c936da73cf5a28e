// `@deepseek-ai/schemastery`: the schemas in which plugins declare their `Config`.

import { unsupported } from '../host/unsupported.js'
import { ValidationError, kinds, read } from './internal/schema-kinds.js'

/** @typedef {import('./internal/schema-kinds.js').Options} Options */

/** A schema is a function: it takes a value and returns it checked, with defaults filled in. */
export class Schema {
  type = 'any'
  /** @type {Record<string, any>} */ meta = {}
  // The parts of a schema. Each kind has only its own.
  /** @type {Schema} */ inner = NONE
  /** @type {Schema} */ sKey = NONE
  /** @type {Schema[]} */ list = NONE
  /** @type {Record<string, Schema>} */ dict = NONE
  /** @type {Record<string, number>} */ bits = NONE
  /** @type {Function | string} */ class = NONE
  /** @type {Function} */ callback = NONE
  /** @type {() => Schema} */ builder = NONE
  /** @type {unknown} */ value

  /** @param {Partial<Schema>} parts */
  constructor(parts) {
    /** @type {any} */
    const schema = (/** @type {unknown} */ value, /** @type {Options} */ options = {}) => read(value, schema, options, false)
    return Object.assign(Object.setPrototypeOf(schema, Schema.prototype), { type: this.type, meta: this.meta }, parts)
  }

  /** The Standard Schema interface. */
  get '~standard'() {
    const validate = (/** @type {unknown} */ value) => {
      try {
        return { value: read(value, this, {}, false) }
      } catch (error) {
        if (!ValidationError.is(error)) throw error
        return { issues: [{ message: error.message, path: error.options.path }] }
      }
    }
    return { version: 1, vendor: 'schemastery', validate }
  }

  /** @returns {string} */
  toString(nested = false) {
    return kinds[this.type]?.show?.(this, nested) ?? this.type
  }

  /** The form that dsh's settings page reads: every schema once, by number, with numbers for its parts. */
  toJSON() {
    /** @type {Map<Schema, number>} */
    const numbers = new Map([[this, 0]])
    const numberOf = (/** @type {Schema} */ part) => part && (numbers.get(part) ?? numbers.set(part, numbers.size).size - 1)
    /** @type {Record<number, object>} */
    const refs = {}
    for (const [{ type, meta, value, bits, inner, sKey, list, dict }, number] of numbers) {
      const fields = dict && Object.fromEntries(Object.entries(dict).map(([key, field]) => [key, numberOf(field)]))
      refs[number] = { type, meta, value, bits, inner: numberOf(inner), sKey: numberOf(sKey), list: list?.map(numberOf), dict: fields }
    }
    return JSON.parse(JSON.stringify({ uid: 0, refs }))
  }

  /** A copy with more metadata. @param {Record<string, unknown>} meta @returns {Schema} */
  with(meta) {
    return new Schema({ ...this, meta: { ...this.meta, ...meta } })
  }

  /** @param {string} key @param {unknown} value */
  extra(key, value) {
    return this.with({ [key]: value })
  }

  /** @param {RegExp} pattern */
  pattern({ source, flags }) {
    return this.with({ pattern: { source, flags } })
  }

  /** @param {string} role @param {unknown} [extra] */
  role(role, extra) {
    return this.with({ role, extra })
  }

  /** Adds a field to an object schema. @param {string} key @param {Schema} schema */
  set(key, schema) {
    this.dict[key] = schema
    return this
  }

  /** Adds a member to a union, an intersection or a tuple. @param {Schema} schema */
  push(schema) {
    this.list.push(schema)
    return this
  }

  static ValidationError = ValidationError

  /** The schema that a literal or a constructor stands for. @param {any} source @returns {Schema} */
  static from = source => {
    if (source instanceof Schema) return source
    if (source == null) return Schema.any()
    if (typeof source === 'object') throw new TypeError('an object is not a schema; wrap it in Schema.object()')
    if (typeof source !== 'function') return Schema.const(source).with({ required: true })
    const primitive = [String, Number, Boolean, Function].includes(source)
    return (primitive ? new Schema({ type: source.name.toLowerCase() }) : Schema.is(source)).with({ required: true })
  }

  /** @param {unknown} value @param {Schema} schema @param {Options} [options] */
  static resolve = (value, schema, options = {}, partial = false) => [read(value, schema, options, partial)]

  /** @param {string} type @param {(...args: Parameters<typeof read>) => unknown[]} resolve */
  static extend = (type, resolve) => {
    kinds[type] = { read: (...args) => resolve(...args)[0] }
  }

  static any = () => new Schema({ type: 'any' })
  static never = () => new Schema({ type: 'never' })
  static string = () => new Schema({ type: 'string' })
  static number = () => new Schema({ type: 'number' })
  static boolean = () => new Schema({ type: 'boolean' })
  static function = () => new Schema({ type: 'function' })
  static natural = () => Schema.number().with({ step: 1, min: 0 })
  static percent = () => Schema.number().with({ step: 0.01, min: 0, max: 1, role: 'slider' })
  /** @param {unknown} value */
  static const = value => new Schema({ type: 'const', value })
  /** @param {Function | string} wanted */
  static is = wanted => new Schema({ type: 'is', class: wanted })
  /** @param {Record<string, number>} bits */
  static bitset = bits => new Schema({ type: 'bitset', bits, meta: { default: 0 } })
  /** @param {unknown} item */
  static array = item => new Schema({ type: 'array', inner: Schema.from(item), meta: { default: [] } })
  /** @param {unknown[]} items */
  static tuple = items => new Schema({ type: 'tuple', list: items.map(Schema.from), meta: { default: [] } })
  /** @param {unknown[]} choices */
  static union = choices => new Schema({ type: 'union', list: choices.map(Schema.from) })
  /** @param {unknown[]} parts */
  static intersect = parts => new Schema({ type: 'intersect', list: parts.map(Schema.from) })
  /** @param {() => Schema} builder */
  static lazy = builder => new Schema({ type: 'lazy', builder })
  /** @param {unknown} source @param {(value: any, options: Options) => unknown} callback */
  static transform = (source, callback) => new Schema({ type: 'transform', inner: Schema.from(source), callback })
  /** @param {unknown} item @param {Schema} [sKey] */
  static dict = (item, sKey) =>
    new Schema({ type: 'dict', inner: Schema.from(item), sKey: sKey ?? Schema.string(), meta: { default: {} } })

  /** @param {Record<string, unknown>} fields */
  static object = fields => {
    const dict = Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, Schema.from(field)]))
    return new Schema({ type: 'object', dict, meta: { default: {} } })
  }

  static regExp = (flags = '') => instanceOrText(RegExp, text => new RegExp(text, flags))

  static date = () =>
    instanceOrText(Date, text => {
      if (Number.isNaN(Date.parse(text))) throw new RangeError('not a date')
      return new Date(text)
    })

  static arrayBuffer = unsupported('Schema.arrayBuffer')
}

/** @type {any} */
const NONE = undefined

/** @param {Function} wanted @param {(text: string) => unknown} parse @returns {Schema} */
function instanceOrText(wanted, parse) {
  return Schema.union([Schema.is(wanted), Schema.transform(Schema.string(), parse)])
}

/** @param {string} name @param {(this: Schema, value?: any) => unknown} value */
const method = (name, value) => Object.defineProperty(Schema.prototype, name, { value, writable: true })

Object.setPrototypeOf(Schema.prototype, Function.prototype)
for (const key of ['required', 'disabled', 'collapse', 'hidden', 'loose', 'volatile', 'deprecated', 'experimental']) {
  method(key, function (value = true) {
    return this.extra(key, value)
  })
}
for (const key of ['default', 'min', 'max', 'step', 'description', 'comment', 'link', 'i18n']) {
  method(key, function (value) {
    return this.extra(key, value)
  })
}
method('simplify', unsupported('Schema#simplify'))

export default Schema

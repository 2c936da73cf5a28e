// The subset of JSON Schema in which tools describe their arguments and results.

import { HarnessError } from './errors.js'
import { isRecord } from './values.js'

/** @typedef {Record<string, any>} JsonSchema */

export class JsonSchemaError extends HarnessError {
  /** @param {string[]} violations */
  constructor(violations) {
    super(`unsupported JSON schema: ${violations.join('; ')}`, 'UNSUPPORTED_SCHEMA')
    this.violations = violations
  }
}

const SCALAR = ['enum', 'const']
const ANNOTATIONS = ['description', 'title', 'default', 'examples']

/** @type {Map<string, { fits: (value: unknown) => boolean, noun: string, keywords: string[] }>} */
const TYPES = new Map([
  ['string', { fits: value => typeof value === 'string', noun: 'a string', keywords: SCALAR }],
  ['number', { fits: Number.isFinite, noun: 'a number', keywords: SCALAR }],
  ['integer', { fits: Number.isInteger, noun: 'an integer', keywords: SCALAR }],
  ['boolean', { fits: value => typeof value === 'boolean', noun: 'a boolean', keywords: SCALAR }],
  ['null', { fits: value => value === null, noun: 'null', keywords: SCALAR }],
  ['array', { fits: Array.isArray, noun: 'an array', keywords: ['items'] }],
  ['object', { fits: isRecord, noun: 'an object', keywords: ['properties', 'required', 'additionalProperties'] }],
])

/** Finds the parts of a schema that the validator would not enforce. @param {unknown} schema @param {string} at @returns {Generator<string>} */
function* faults(schema, at) {
  if (!isRecord(schema)) return yield `${at} must be an object`
  const type = TYPES.get(schema.type)
  if ('type' in schema && !type) return yield `${at}.type must be one of ${[...TYPES.keys()].join(', ')}`
  const keywords = [...ANNOTATIONS, ...(type ? ['type', ...type.keywords] : ['oneOf'])]
  for (const key of Object.keys(schema)) if (!keywords.includes(key)) yield `${at}.${key} is not supported here`

  const { oneOf, items, properties = {}, required = [], additionalProperties = true } = schema
  if (Array.isArray(oneOf) && oneOf.length > 1) {
    for (const [index, choice] of oneOf.entries()) yield* faults(choice, `${at}.oneOf[${index}]`)
  } else if (oneOf !== undefined) yield `${at}.oneOf must list two schemas or more`
  if (!type) return
  if ('enum' in schema && !(Array.isArray(schema.enum) && schema.enum.length > 0 && schema.enum.every(type.fits))) {
    yield `${at}.enum must list values, each ${type.noun}`
  }
  if ('const' in schema && !type.fits(schema.const)) yield `${at}.const must be ${type.noun}`
  if (items !== undefined) yield* faults(items, `${at}.items`)
  if (typeof additionalProperties !== 'boolean') yield `${at}.additionalProperties must be true or false`
  if (!isRecord(properties)) return yield `${at}.properties must be an object`
  for (const [key, property] of Object.entries(properties)) yield* faults(property, `${at}.properties.${key}`)
  if (!Array.isArray(required) || !required.every(key => Object.hasOwn(properties, key))) {
    yield `${at}.required must list keys of its properties`
  }
}

/** @param {unknown} schema */
export function assertSupportedJsonSchema(schema) {
  const found = [...faults(schema, 'schema')]
  if (found.length > 0) throw new JsonSchemaError(found)
}

/** @param {any} schema */
export function assertObjectJsonSchema(schema) {
  assertSupportedJsonSchema(schema)
  if (schema.type !== 'object') throw new JsonSchemaError(['schema.type must be "object"'])
}

/**
 * Every violation of `schema` by `value`. Empty if it is valid.
 * @param {JsonSchema} schema @param {any} value @param {string} [path] Empty for a tool's arguments.
 * @returns {string[]}
 */
export function validateJsonSchemaValue(schema, value, path = 'value') {
  const must = (/** @type {string} */ what) => [`"${path || 'arguments'}" must ${what}`]
  if (schema.oneOf) {
    const fitting = schema.oneOf.filter((/** @type {JsonSchema} */ one) => validateJsonSchemaValue(one, value).length === 0)
    return fitting.length === 1 ? [] : must(`match exactly one choice of oneOf, not ${fitting.length}`)
  }
  const type = TYPES.get(schema.type)
  if (!type) return value === undefined ? must('be a JSON value') : []
  if (!type.fits(value)) return must(`be ${type.noun}`)
  if (schema.enum && !schema.enum.includes(value)) return must(`be one of ${JSON.stringify(schema.enum)}`)
  if ('const' in schema && schema.const !== value) return must(`be ${JSON.stringify(schema.const)}`)
  if (Array.isArray(value)) {
    return schema.items ? value.flatMap((item, index) => validateJsonSchemaValue(schema.items, item, `${path}[${index}]`)) : []
  }
  if (!isRecord(value)) return []

  const { properties = {}, additionalProperties } = schema
  const at = (/** @type {string} */ key) => (path ? `${path}.${key}` : key)
  const given = Object.keys(value).filter(key => value[key] !== undefined)
  const missing = /** @type {string[]} */ (schema.required ?? []).filter(key => !given.includes(key))
  return [
    ...missing.map(key => `missing required property "${at(key)}"`),
    ...given.flatMap(key => {
      if (Object.hasOwn(properties, key)) return validateJsonSchemaValue(properties[key], value[key], at(key))
      return additionalProperties === false ? [`"${at(key)}" is not a known property`] : []
    }),
  ]
}

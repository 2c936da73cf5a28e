// A cache of tool schemas. Rust sends each schema once, and both sides then refer to it by a numeric id.
import { call } from '../host/methods.js'
import { deepFreeze } from './messages.js'

/** @typedef {{ name: string, description: string, parameters: object }} Schema */

/** @type {Map<number, Schema>} */
const schemas = new Map()
/** @type {WeakMap<object, number>} Schema ids, keyed by the `parameters` object. */
const numbers = new WeakMap()

/**
 * A listener may change the name and the description in place. The parameters are shared, and frozen.
 * @param {number} number
 * @returns {Schema}
 */
export function schemaFromRust(number) {
  let schema = schemas.get(number)
  if (!schema) {
    schema = /** @type {Schema} */ (deepFreeze(call('schema.get', number)))
    schemas.set(number, schema)
    numbers.set(schema.parameters, number)
  }
  return { name: schema.name, description: schema.description, parameters: schema.parameters }
}

/** @param {Schema} schema */
export function schemaToRust({ name, description, parameters }) {
  const number = numbers.get(parameters)
  const known = schemas.get(number ?? 0)
  return known?.name === name && known?.description === description ? number : { name, description, parameters }
}

/** @param {number[]} unused */
export function forget(unused) {
  for (const number of unused) schemas.delete(number)
}

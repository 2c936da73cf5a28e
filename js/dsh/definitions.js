// The tools that plugins have registered, as they wrote them.
import { call } from '../host/methods.js'
import { showSchema } from './schemas.js'

/** @type {Map<number, any>} By the number of the tool's schema. */
export const definitions = new Map()

/**
 * The number of the schema of a tool that a scope can see.
 * @param {number} scope
 * @param {string} name
 * @returns {number | undefined}
 */
export const findTool = (scope, name) => call('tools.view', scope).find((/** @type {number} */ number) => showSchema(number).name === name)

/**
 * What the model is shown of a tool's value.
 * @param {any} definition
 * @param {unknown} args
 * @param {unknown} value
 */
export function render(definition, args, value) {
  const content = definition?.output?.render?.(args, value)
  return content ?? [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value ?? null) }]
}

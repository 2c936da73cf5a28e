// The original definitions of the tools that plugins have registered.
import { call } from '../host/methods.js'
import { schemaFromRust } from './schemas.js'
import { textBehind } from './values.js'

/** @type {Map<number, any>} Keyed by the id of the tool's schema. */
export const definitions = new Map()

/**
 * The schema id of the named tool, if it is visible in the scope.
 * @param {number} scope
 * @param {string} name
 * @returns {number | undefined}
 */
export const findTool = (scope, name) => call('tools.view', scope).find((/** @type {number} */ number) => schemaFromRust(number).name === name)

/**
 * Renders a tool's return value as the content that the model sees.
 * @param {any} definition
 * @param {unknown} args
 * @param {unknown} value
 */
export function render(definition, args, value) {
  const content = definition?.output?.render?.(args, value)
  return content ?? [{ type: 'text', text: typeof value === 'string' ? value : (textBehind(value) ?? JSON.stringify(value ?? null)) }]
}

// `@deepseek-ai/dsh-tools`: `defineTool`, and the schema helpers and errors beside it.

import { HarnessError } from './internal/errors.js'
import { JsonSchemaError, assertSupportedJsonSchema, validateJsonSchemaValue } from './internal/json-schema.js'
import { isRecord } from './internal/values.js'

export { assertObjectJsonSchema } from './internal/json-schema.js'
export { JsonSchemaError, assertSupportedJsonSchema, validateJsonSchemaValue }

/** @typedef {import('./internal/json-schema.js').JsonSchema} JsonSchema */

export const RUN_CODE_NAME = 'run_code'
export const TOOL_ABORTED = 'ABORTED'
export const TOOL_ABORTED_BEFORE_DISPATCH = 'ABORTED_BEFORE_DISPATCH'

export class ToolArgsError extends HarnessError {
  /** @param {string[]} violations */
  constructor(violations) {
    super(`invalid arguments: ${violations.join('; ')}`, 'INVALID_ARGS')
    this.violations = violations
  }
}

export class ToolOutputError extends HarnessError {
  /** @param {string} tool @param {string[]} violations */
  constructor(tool, violations) {
    super(`the result of "${tool}" does not fit its output schema: ${violations.join('; ')}`, 'INVALID_TOOL_OUTPUT')
    this.violations = violations
  }
}

export class CodeRunFailedError extends HarnessError {
  /** @param {string} message */
  constructor(message) {
    super(message, 'CODE_RUN_FAILED')
  }
}

export class ToolNotFoundError extends HarnessError {
  /** @param {string} tool @param {string} [hint] */
  constructor(tool, hint) {
    super(`unknown tool "${tool}"${hint ? `: ${hint}` : ''}`, 'UNKNOWN_TOOL')
  }
}

/**
 * A spec is JSON Schema, except that each property says `required: true` itself and `type: 'json'` is any value.
 * @param {unknown} spec @param {string} at @returns {JsonSchema}
 */
function translate(spec, at) {
  if (!isRecord(spec) || !('type' in spec || 'oneOf' in spec)) {
    throw new JsonSchemaError([`${at} must be an object with a type, such as { type: 'string' }`])
  }
  const { required, properties, ...schema } = spec
  if (required !== undefined && typeof required !== 'boolean') {
    throw new JsonSchemaError([`${at}.required must be true or false; mark each required property itself`])
  }
  if (schema.type === 'json') delete schema.type
  if (schema.items) schema.items = translate(schema.items, `${at}.items`)
  if (Array.isArray(schema.oneOf)) schema.oneOf = schema.oneOf.map((one, index) => translate(one, `${at}.oneOf[${index}]`))
  return properties === undefined ? schema : { ...schema, ...translateFields(properties, `${at}.properties`) }
}

/** @param {unknown} fields @param {string} at */
function translateFields(fields, at) {
  if (!isRecord(fields)) throw new JsonSchemaError([`${at} must be an object with a schema for each name`])
  const properties = Object.fromEntries(Object.entries(fields).map(([key, spec]) => [key, translate(spec, `${at}.${key}`)]))
  const required = Object.keys(fields).filter(key => fields[key].required)
  return required.length > 0 ? { properties, required } : { properties }
}

/** @param {unknown} spec */
export function valueSchemaSpecToJsonSchema(spec) {
  const schema = translate(spec, 'schema')
  assertSupportedJsonSchema(schema)
  return schema
}

/** @param {unknown} spec */
export function parameterSchemaSpecToJsonSchema(spec) {
  const schema = { type: 'object', ...translateFields(spec, 'parameters') }
  assertSupportedJsonSchema(schema)
  return schema
}

/** @param {unknown} spec @param {unknown} args */
export const validateArgs = (spec, args) => validateJsonSchemaValue(parameterSchemaSpecToJsonSchema(spec), args, '')

/**
 * A definition for `ctx.tools.register` whose callbacks only ever see arguments that fit `parameters`.
 * @param {Record<string, any>} options
 */
export function defineTool(options) {
  const { name, output, execute, timeoutMs = 1 } = options
  if (typeof execute !== 'function' || typeof output?.render !== 'function') {
    throw new TypeError(`the tool "${name}" needs the functions execute and output.render`)
  }
  if (!(Number.isFinite(timeoutMs) && timeoutMs > 0)) throw new TypeError(`timeoutMs of the tool "${name}" must be above 0`)
  const parameters = parameterSchemaSpecToJsonSchema(options.parameters)
  const schema = valueSchemaSpecToJsonSchema(output.schema)
  const faultsOf = (/** @type {unknown} */ args) => validateJsonSchemaValue(parameters, args, '')

  /** @type {Record<string, any>} */
  const tool = {
    ...options,
    parameters,
    output: { ...output, schema },
    async execute(/** @type {unknown} */ args, /** @type {unknown} */ exec) {
      const wrongArguments = faultsOf(args)
      if (wrongArguments.length > 0) throw new ToolArgsError(wrongArguments)
      const value = await execute(args, exec)
      const wrongResult = validateJsonSchemaValue(schema, value)
      if (wrongResult.length > 0) throw new ToolOutputError(name, wrongResult)
      return value
    },
  }
  for (const [key, otherwise] of Object.entries({ isConcurrencySafe: false, presentCall: undefined, presentResult: undefined })) {
    if (!options[key]) continue
    tool[key] = (/** @type {unknown[]} */ ...given) => (faultsOf(given[0]).length > 0 ? otherwise : options[key](...given))
  }
  return tool
}

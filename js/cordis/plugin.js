// The three forms of a plugin: a function, an object with `apply`, and a class.

export const INIT = Symbol.for('cordis.init')

/**
 * @typedef {object} Definition
 * @property {string} name
 * @property {string[]} inject
 * @property {Function} callback The function or class, which identifies the plugin.
 * @property {(config: unknown) => unknown} validate Returns the config with its defaults.
 * @property {(ctx: any, config: unknown) => unknown} run
 */

export class ValidationError extends TypeError {
  name = 'ValidationError'

  /** @param {readonly { message: string, path?: readonly any[] }[]} issues */
  constructor(issues) {
    const lines = issues.map(({ message, path }) => (path?.length ? `${message} (at ${path.map(step => step?.key ?? step).join('.')})` : message))
    super(`invalid config: ${lines.join('; ')}`)
  }
}

/**
 * @param {string[] | Record<string, unknown> | undefined} inject
 * @returns {string[]}
 */
export function serviceNames(inject) {
  if (typeof inject === 'string') throw new TypeError(`\`inject\` is a list; write ['${inject}']`)
  return Array.isArray(inject) ? inject : Object.keys(inject ?? {})
}

/**
 * @param {any} schema
 * @param {unknown} config
 */
function validate(schema, config) {
  if (!schema) return config
  if (!schema['~standard']) throw new TypeError('Config must be a schema, such as Schema.object({ ... }), not a plain object')
  const result = schema['~standard'].validate(config)
  if (typeof result.then === 'function') throw new TypeError('Config must validate synchronously')
  if (result.issues) throw new ValidationError(result.issues)
  return result.value
}

/**
 * @param {any} plugin
 * @returns {Definition}
 */
export function define(plugin) {
  const body = typeof plugin === 'function' ? plugin : plugin?.apply
  if (typeof body !== 'function') throw new TypeError('a plugin must be a function or a class, or have an apply function')
  const isClass = Object.getOwnPropertyDescriptor(body, 'prototype')?.writable === false
  return {
    name: plugin.name === 'apply' ? '' : (plugin.name ?? ''),
    inject: serviceNames(plugin.inject),
    callback: body,
    validate: config => validate(plugin.Config, config),
    run: (ctx, config) => (isClass ? new body(ctx, config)[INIT]?.() : body.call(plugin, ctx, config)),
  }
}

// `@deepseek-ai/dsh-settings`: helpers for plugins that have a namespace in the user's settings.
import { HarnessError } from './internal/errors.js'
import { defined } from './internal/values.js'

export { deepEqualJson } from './dsh-util-values.js'

/** A write expected a revision that another write has since replaced. */
export class SettingsConflictError extends HarnessError {
  /** @param {string} ns @param {number} expected @param {number} actual */
  constructor(ns, expected, actual) {
    super(`the settings of "${ns}" are at revision ${actual}, not ${expected}; read them again`, 'SETTINGS_CONFLICT')
    this.expected = expected
    this.actual = actual
  }
}

/** @param {string} value */
export function settingsNamespace(value) {
  if (typeof value !== 'string' || !/^[a-z][a-z0-9-]*$/.test(value)) {
    throw new TypeError(`a settings namespace is lower-case letters, digits and hyphens, and not ${JSON.stringify(value)}`)
  }
  return value
}

/**
 * Merges the user's settings in a namespace over a plugin's config, and passes the result to the plugin.
 * @param {import('../cordis/context.js').Context} ctx
 * @param {string} ns
 * @param {unknown} schema
 * @param {object} config
 * @param {{ setSource(read: () => unknown): void, onChange(): void, validate?(value: unknown): void }} hooks
 */
export function installSettingsSection(ctx, ns, schema, config, hooks) {
  // The plugin's `apply` finishes first, as it does in dsh.
  ctx.inject(['settings'], inner => {
    const section = inner.get('settings').register(ns, schema, { base: config, validate: hooks.validate })
    hooks.setSource(() => section.get())
    hooks.onChange()
    section.watch(() => hooks.onChange())
  })
}

/**
 * A copy of a value without the fields whose schema has the role `secret`, and a list of where those are.
 * @param {any} schema @param {unknown} value
 */
export function redactSecrets(schema, value) {
  /** @type {{ path: string[], set: boolean }[]} */
  const secrets = []
  /** @type {(schema: any, value: any, path: string[]) => any} */
  function redact(schema, value, path) {
    if (schema?.meta?.role === 'secret') return void secrets.push({ path, set: value !== undefined })
    const { type, list, inner, dict = {} } = schema ?? {}
    // A field that is secret in any branch is hidden.
    if (type === 'union' || type === 'intersect') return list.reduce((/** @type {any} */ rest, /** @type {any} */ branch) => redact(branch, rest, path), value)
    if (type === 'lazy') return value === undefined ? value : redact(schema.builder(), value, path)
    if (type === 'transform') return redact(inner, value, path)
    if (Array.isArray(value)) return value.map((item, index) => redact(inner ?? list?.[index], item, [...path, String(index)]))
    if (type !== 'object' && type !== 'dict') return value
    const isRecord = typeof value === 'object' && value !== null
    const keys = new Set([...Object.keys(isRecord ? value : {}), ...Object.keys(dict)])
    const fields = [...keys].map(key => [key, redact(inner ?? dict[key], isRecord ? value[key] : undefined, [...path, key])])
    return isRecord ? defined(Object.fromEntries(fields)) : value
  }
  return { value: redact(schema, value, []), secrets: secrets.filter(({ path }, at) => secrets.findIndex(other => `${other.path}` === `${path}`) === at) }
}

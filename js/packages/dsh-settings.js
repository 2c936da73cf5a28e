// `@deepseek-ai/dsh-settings`: helpers for plugins that have a namespace in the user's settings.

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
    hooks.setSource(inner.get('settings').register(ns, schema, { base: config, validate: hooks.validate }).get)
    hooks.onChange()
  })
}

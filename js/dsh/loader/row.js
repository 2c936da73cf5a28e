// A row as Rust describes it, and how its plugin and its config are found.
import native from 'qdsh:native'
import { define, serviceNames } from '../../cordis/plugin.js'
import { messageOf } from '../../host/errors.js'
import { evaluate } from '../../host/expression.js'

/** @import { Context } from '../../cordis/context.js' */

/**
 * @typedef {object} Row
 * @property {string} key Tells it from every other row, even without an id.
 * @property {string | null} id
 * @property {string} name
 * @property {boolean} isPlugin
 * @property {string[]} importers Where `name` is resolved from.
 * @property {string[]} inject
 * @property {string[]} isolate
 * @property {any} config
 * @property {any} disabled
 * @property {Row[] | null} rows Those of a group.
 */

/** @param {any} value */
export const isJsExpr = value => typeof value?.__jsExpr === 'string'

/** @param {any} module */
export const unwrapExports = module => module?.default?.default ?? module?.default ?? module

/**
 * Replaces each `!!js` expression in the config with its value.
 * @param {any} config
 * @param {object} scope
 * @returns {Promise<unknown>}
 */
async function compute(config, scope) {
  if (typeof config !== 'object' || config === null) return config
  if (isJsExpr(config)) {
    try {
      return await evaluate(scope, config.__jsExpr)
    } catch (error) {
      throw new Error(`${config.at}: !!js failed: ${messageOf(error)}`, { cause: error })
    }
  }
  const computed = /** @type {any} */ (Array.isArray(config) ? [] : {})
  for (const [key, value] of Object.entries(config)) computed[key] = await compute(value, scope)
  return computed
}

/**
 * What an expression has in scope: the context, and the services that the row injects.
 * @param {Context} ctx
 */
const scopeFor = ctx => ctx.extend(Object.fromEntries(ctx.fiber.inject.map(name => [name, Reflect.get(ctx, name)])))

/** @param {Pick<Row, 'name' | 'importers'>} row */
export function locate({ name, importers }) {
  const errors = []
  for (const importer of importers) {
    try {
      return native.resolve(name, importer, 'import')
    } catch (error) {
      errors.push(error)
    }
  }
  throw errors[0]
}

/** @type {(row: Row, ctx: Context) => Promise<unknown>} */
export const computeConfig = (row, ctx) => compute(row.config ?? {}, scopeFor(ctx))

/**
 * @param {Row} row
 * @param {any} module
 * @param {string} file
 */
export function pluginOf(row, module, file) {
  const exported = unwrapExports(module)
  if (exported === module && typeof module !== 'function' && !module?.apply) throw new Error(`${file} exports no plugin; export an apply function`)
  const plugin = define(exported)
  plugin.name ||= module.name ?? row.name
  plugin.inject = [...new Set([...plugin.inject, ...serviceNames(module.inject), ...row.inject])]
  return plugin
}

// Starts the plugin that a config row names, and reports the outcome to Rust.
import native from 'qdsh:native'
import { Fiber, FiberState } from '../cordis/fiber.js'
import { define } from '../cordis/plugin.js'
import { messageOf, placeOf } from '../host/errors.js'
import { evaluate } from '../host/expression.js'
import { mounting } from './platform.js'
import { FILE, PRESET } from './registration.js'
import { contextOf } from './scopes.js'

/** @import { Context } from '../cordis/context.js' */
/** @typedef {{ name: string, importers: string[], baseUrl: string, scope: number, preset: string | null, inject: string[], config: unknown }} Row */

/** @type {{ name: string, file: string, fiber: Fiber, given: { config?: unknown } }[]} Rust refers to a row by its index here. */
export const started = []

/** @param {Row} row */
function locate({ name, importers }) {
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

/**
 * Replaces each `!!js` expression in the config with its value.
 * @param {any} config
 * @param {object} scope
 * @returns {Promise<unknown>}
 */
async function compute(config, scope) {
  if (typeof config !== 'object' || config === null) return config
  if (typeof config['!!js'] === 'string') {
    try {
      return await evaluate(scope, config['!!js'])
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

/** @param {Row} row */
export async function mount(row) {
  const file = locate(row)
  const module = await import(file)
  const exported = typeof module.apply === 'function' && !module.default ? module : (module.default?.default ?? module.default)
  if (!exported) throw new Error(`${file} exports no plugin; export an apply function`)
  const plugin = define(exported)
  plugin.name ||= module.name ?? row.name
  plugin.inject = [...new Set([...plugin.inject, ...(exported === module ? [] : (module.inject ?? [])), ...row.inject])]
  const parent = contextOf(row.scope).extend({ baseUrl: row.baseUrl, [FILE]: file, [PRESET]: row.preset ?? undefined })
  /** @type {{ config?: unknown }} */
  const given = {}
  const fiber = new Fiber(parent, plugin, async ctx => (given.config = await compute(row.config ?? {}, scopeFor(ctx))))
  mounting.add(fiber)
  await whenSettled([fiber])
  return started.push({ name: row.name, file, fiber, given }) - 1
}

/** @param {number} row */
export const configOf = row => started[row].given.config

/** @type {(fiber: Fiber) => Fiber[]} */
export const withDescendants = fiber => [fiber, ...[...fiber.children].flatMap(withDescendants)]

/** @param {Iterable<Fiber>} roots */
async function whenSettled(roots) {
  for (let busy; (busy = [...roots].flatMap(withDescendants).find(fiber => fiber.inertia)); ) await busy.inertia
}

/** @param {number} row */
export async function settle(row) {
  // Native rows do not announce their services, so check again for any that were mounted after a plugin.
  for (const fiber of [...mounting].flatMap(withDescendants)) fiber.refresh()
  await whenSettled(mounting)
  const { file, fiber } = started[row]
  mounting.delete(fiber)
  // A nested plugin may be the one that registers a guard, so its failure fails the row too.
  const failed = withDescendants(fiber).find(({ state }) => state === FiberState.FAILED)
  if (failed) return { failed: [placeOf(failed.error), messageOf(failed.error)].filter(Boolean).join(': ') }
  return fiber.state === FiberState.PENDING ? { waiting: native.load('qdsh:dsh/audit.js').describeWait(file, fiber.missing) } : null
}

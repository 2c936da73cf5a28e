// `ctx.registry`: the running plugins, by their function or class.
import { fibers } from './fiber.js'

/** @import { Context } from './context.js' */
/** @import { Fiber } from './fiber.js' */

function runtimes() {
  /** @type {Map<unknown, { name: string, callback: Function, fibers: Fiber[] }>} */
  const found = new Map()
  for (const fiber of fibers) {
    const { name, callback } = /** @type {import('./plugin.js').Definition} */ (fiber.plugin)
    found.set(callback, { name, callback, fibers: [...(found.get(callback)?.fibers ?? []), fiber] })
  }
  return found
}

/** @param {any} plugin */
const get = plugin => runtimes().get(typeof plugin === 'function' ? plugin : plugin?.apply)

/** @param {Context} ctx */
export const registryFor = ctx => ({
  get size() {
    return runtimes().size
  },
  get,
  has: (/** @type {unknown} */ plugin) => get(plugin) !== undefined,
  /** @param {unknown} plugin */
  delete(plugin) {
    const runtime = get(plugin)
    for (const fiber of runtime?.fibers ?? []) fiber.dispose()
    return runtime
  },
  keys: () => runtimes().keys(),
  values: () => runtimes().values(),
  entries: () => runtimes().entries(),
  forEach: (/** @type {(runtime: object, callback: unknown) => void} */ visit) => runtimes().forEach(visit),
  plugin: ctx.plugin.bind(ctx),
  inject: ctx.inject.bind(ctx),
})

// The HTTP routes that plugins have registered. They are recorded in every front end, and served by `qdsh web` alone.
import { call } from '../../host/methods.js'
import { FILE, scopeOf } from '../registration.js'

/** @import { Context } from '../../cordis/context.js' */

/**
 * @typedef {object} Route
 * @property {'exact' | 'prefix' | 'upgrade' | 'intercept' | 'fallback'} match
 * @property {string} [kind] What the list of routes calls it, if not `match`.
 * @property {string} path
 * @property {(...args: any[]) => unknown} handler
 * @property {(path: string) => boolean} [claims] Whether an interceptor wants a path.
 */

/** @type {Set<Route & { plugin: string, scope: number }>} Oldest first. */
export const routes = new Set()

/** @type {WeakSet<object>} The headers of the requests that have passed the page's checks. */
export const admitted = new WeakSet()

/** @type {(ctx: Context) => string} */
export const pluginOf = ctx => Reflect.get(ctx, FILE) ?? ctx.fiber.name

/**
 * @param {Route & { plugin: string, scope: number }} route
 */
function checkFree({ match, path, plugin, scope }) {
  if (match === 'intercept') return
  const reserved = match !== 'fallback' && call('routes.reserved', [path, match === 'prefix'])
  if (reserved) throw new Error(`the route ${path} of ${plugin} clashes with ${reserved}, which belongs to qdsh's page; give it another path`)
  // Several presets may mount one plugin. The first of its instances answers.
  const rival = [...routes].find(other => other.match === match && other.path === path && (other.plugin !== plugin || other.scope === scope))
  if (rival) throw new Error(`duplicate ${match} route "${path}": ${plugin} clashes with ${rival.plugin}, which has it already; disable one of them`)
}

/**
 * @param {Context} ctx
 * @param {Route} given
 * @returns {() => unknown} Removes the route. Unloading the plugin removes it too.
 */
export function addRoute(ctx, given) {
  const route = { ...given, plugin: pluginOf(ctx), scope: scopeOf(ctx) }
  if (typeof route.path !== 'string' || !route.path.startsWith('/')) throw new TypeError(`a route's path begins with /, unlike ${JSON.stringify(route.path)}`)
  if (typeof route.handler !== 'function') throw new TypeError(`the route ${route.path} needs a function that handles it`)
  checkFree(route)
  return ctx.effect(() => {
    routes.add(route)
    return () => void routes.delete(route)
  })
}

/** @param {Route['match']} match */
const matchedBy = match => [...routes].filter(route => route.match === match)

/**
 * An exact route comes first, then the longest prefix, then an interceptor.
 * @param {string} path
 */
export function findRoute(path) {
  const prefixes = matchedBy('prefix').filter(route => `${path}/`.startsWith(`${route.path}/`))
  return (
    matchedBy('exact').find(route => route.path === path) ??
    prefixes.sort((a, b) => b.path.length - a.path.length)[0] ??
    matchedBy('intercept').find(route => route.claims?.(path))
  )
}

/** @param {string} path */
export const findUpgrade = path => matchedBy('upgrade').find(route => route.path === path)

export const findFallback = () => matchedBy('fallback').at(0)

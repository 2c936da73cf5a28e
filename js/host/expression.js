// Evaluates `!!js` expressions. The members of the row's context are in scope, as they are in dsh.
import native from 'qdsh:native'

/** @param {string[]} segments */
export const dshHomePath = (...segments) => native.load('node:path').join(native.home, ...segments)

// Modules are in strict mode, which forbids `with`. A function made by `new Function` is not.
const run = new Function('ctx', 'dshHomePath', 'source', 'with (ctx) return eval(source)')

/** The fix for each error that comes of writing an expression as if it were a script. */
const FIXES = new Map([
  ['require is not defined', "use process.getBuiltinModule('fs') and the like"],
  ['return not in a function', 'write a function and call it, as in (() => { return 1 })()'],
])

/**
 * @param {object} ctx
 * @param {string} source
 */
export function evaluate(ctx, source) {
  try {
    return run(ctx, dshHomePath, source)
  } catch (/** @type {any} */ error) {
    if (FIXES.has(error?.message)) error.message += `; ${FIXES.get(error.message)}`
    throw error
  }
}

/**
 * What an expression has in scope while no plugin runs. It spares most of them the loading of the plugin framework.
 * @param {string} baseUrl
 */
function plainContext(baseUrl) {
  const modules = new Map([['loader', 'loader'], ['cmdlineArgs', 'cmdline-args']])
  const get = (/** @type {string} */ name) => (modules.has(name) ? new (native.load(`qdsh:dsh/services/${modules.get(name)}.js`).default)() : undefined)
  return Object.defineProperties({ baseUrl, get }, Object.fromEntries([...modules.keys()].map(name => [name, { get: () => get(name) }])))
}

/**
 * A scope's context, in which the services that plugins provide are also in scope by their bare names.
 * @param {number} scope
 * @param {string} baseUrl
 */
function pluginContext(scope, baseUrl) {
  const ctx = native.load('qdsh:dsh/scopes.js').contextOf(scope).extend({ baseUrl })
  const isService = (/** @type {string | symbol} */ name) => !(name in globalThis) && (name === 'cmdlineArgs' || ctx.realm.find(name) !== undefined)
  return new Proxy(ctx, { has: (_, name) => name in ctx || isService(name), get: (_, name) => ctx[name] })
}

/** @param {{ source: string, baseUrl: string, scope: number | null }} expression */
export async function evaluateToJson({ source, baseUrl, scope }) {
  const ctx = scope ? pluginContext(scope, baseUrl) : plainContext(baseUrl)
  const value = await evaluate(ctx, source)
  if (typeof value === 'function' || typeof value === 'symbol' || (typeof value === 'number' && !Number.isFinite(value))) {
    throw new Error(`its value is ${typeof value === 'number' ? value : `a ${typeof value}`}, and this row takes only JSON`)
  }
  return value === undefined ? [] : [value]
}

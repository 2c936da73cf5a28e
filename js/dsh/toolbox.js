// The tools of a scope as definitions, whether a plugin or qdsh supplies them.
import { call, request } from '../host/methods.js'
import { definitions, render } from './definitions.js'
import { handleOfToken, resultFromRust } from './execution.js'
import { schemaFromRust } from './schemas.js'

/** @import { Execution } from './execution.js' */

/** @type {WeakMap<object, number>} The schema id of each native tool definition given to a plugin. */
export const natives = new WeakMap()
/** @type {WeakMap<object, any>} The full tool result behind each returned value. */
const results = new WeakMap()
/** @type {Map<number, Map<string, () => unknown>>} The function that unregisters each plugin tool, by scope and name. */
const disposers = new Map()

/** @param {number} number */
function nativeDefinition(number) {
  const definition = {
    ...schemaFromRust(number),
    /** @type {(args: unknown, exec: Execution) => Promise<unknown>} */
    async execute(args, exec) {
      /** @type {any} */
      const result = resultFromRust(await request('tools.run', [number, handleOfToken(exec.token), args], exec.signal))
      if (result.isError) throw Object.assign(new Error(result.error.message), { code: result.error.info.code })
      for (const message of result.additionalContexts ?? []) exec.deferContext(message)
      if (result.concludesTurn) exec.concludeTurn()
      if (typeof result.value === 'object') results.set(result.value, result)
      return result.value
    },
    output: {
      schema: {},
      render: (/** @type {unknown} */ args, /** @type {any} */ value) => results.get(value)?.content ?? render(undefined, args, value),
      presentationMeta: (/** @type {unknown} */ _, /** @type {any} */ value) => results.get(value)?.meta,
    },
  }
  natives.set(definition, number)
  return Object.freeze(definition)
}

/** @param {number} number */
export const definitionOf = number => definitions.get(number) ?? nativeDefinition(number)

/** @param {number[]} numbers */
const byName = numbers => new Map(numbers.map(number => [schemaFromRust(number).name, definitionOf(number)]))

/** @type {(scope: number) => { tools: number[], restrictable: string[] }[]} Innermost first. */
const layersOf = scope => call('tools.layers', scope)

/** @param {number} scope */
export function viewOf(scope) {
  const layers = layersOf(scope)
  return {
    visible: byName(call('tools.view', scope)),
    knownNames: new Set(layers.flatMap(layer => layer.tools.map(number => schemaFromRust(number).name))),
    restrictableNames: new Set(layers.slice(1).flatMap(layer => layer.restrictable)),
  }
}

/**
 * Lets a layer remove a tool by name.
 * @type {(scope: number, name: string, dispose: () => unknown) => () => void}
 */
export function trackDisposer(scope, name, dispose) {
  const named = disposers.get(scope) ?? new Map()
  disposers.set(scope, named.set(name, dispose))
  return () => void (named.get(name) === dispose && named.delete(name) && named.size === 0 && disposers.delete(scope))
}

/**
 * dsh's registry keeps one layer of tools for each scope. That API is private in dsh, but published router plugins use it.
 * @param {(key: unknown) => number} scopeFor
 */
export function layerTable(scopeFor) {
  /** @param {unknown} key */
  const chainLayers = key => {
    const scope = scopeFor(key)
    /** @param {string} name */
    const remove = name => void disposers.get(scope)?.get(name)?.()
    return layersOf(scope).map(({ tools }) => ({ tools: Object.assign(byName(tools), { data: { delete: remove } }) })).reverse()
  }
  /** @param {unknown} key */
  const peek = key => chainLayers(key).at(-1)
  return { global: chainLayers(undefined)[0], chainLayers, peek, scoped: { get: peek } }
}

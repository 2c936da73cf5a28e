// The names that the code of a model's plugin has in scope, besides the usual globals.
import native from 'qdsh:native'
import process from '../../node/process.js'

/** @import { Context } from '../../cordis/context.js' */

/** @type {Record<string, { description: string, create: (ctx: Context, plugin: string) => unknown }>} */
export const GLOBALS = {
  harness: {
    description:
      "harness.registerTool(ctx, harness.defineTool({ name, description, parameters: { text: { type: 'string', required: true } }, " +
      "output: { schema: { type: 'string' }, render: (args, value) => [{ type: 'text', text: value }] }, execute: async args => args.text }))",
    create: (_, plugin) => ({
      defineTool: (/** @type {any} */ tool) => native.load('qdsh:packages/dsh-tools.js').defineTool({ ...tool, parameters: fieldsOf(tool.parameters) }),
      registerTool: (/** @type {any} */ ctx, /** @type {unknown} */ tool) => ctx.tools.register(tool),
      handle(/** @type {string} */ method) {
        native.warn(`${plugin}: the handler \`${method}\` is never called, since a browser half is not loaded`)
        return () => {}
      },
    }),
  },
  console: {
    description: "Writes to the user's stderr, not to you.",
    create(_, plugin) {
      const write = (/** @type {unknown[]} */ ...values) => console.error(`[cordis:${plugin}]`, native.load('node:util').format(...values))
      return { ...console, log: write, info: write, warn: write, error: write, debug: write }
    },
  },
  require: {
    description: "Loads Node's modules, such as node:fs. They bypass the sandbox, and stopping the plugin does not undo what they did.",
    create: () => (/** @type {string} */ name) => native.load('node:module').createRequire(`${process.cwd()}/`)(name),
  },
  setTimeout: { description: 'Cancelled when the plugin stops.', create: ctx => ownedTimers(ctx, setTimeout, false) },
  setInterval: { description: 'Cancelled when the plugin stops.', create: ctx => ownedTimers(ctx, setInterval, true) },
}

/** @type {(ctx: Context, plugin: string) => unknown[]} */
export const globalsFor = (ctx, plugin) => Object.values(GLOBALS).map(({ create }) => create(ctx, plugin))

/**
 * @param {Context} ctx
 * @param {(callback: () => void, delay?: number) => any} start
 * @param {boolean} repeats
 */
function ownedTimers(ctx, start, repeats) {
  const timers = new Set()
  ctx.effect(() => () => timers.forEach(timer => clearTimeout(timer)))
  /** @type {(callback: Function, delay?: number, ...args: unknown[]) => unknown} */
  return (callback, delay, ...args) => {
    const timer = start(() => {
      if (!repeats) timers.delete(timer)
      callback(...args)
    }, delay)
    timers.add(timer)
    return timer
  }
}

/**
 * Models often write parameters as JSON Schema, so this takes that form too.
 * @param {any} parameters
 */
const fieldsOf = (parameters = {}) => (parameters.type === 'object' ? (toSpec(parameters).properties ?? {}) : parameters)

/**
 * Moves each `required` list to the properties that it names.
 * @param {any} schema
 * @returns {any}
 */
function toSpec({ required, properties, items, ...rest }) {
  const listed = Array.isArray(required) ? required : []
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, { ...toSpec(field), ...(listed.includes(name) && { required: true }) }])
  return { ...rest, ...(required === true && { required }), ...(items && { items: toSpec(items) }), ...(properties && { properties: Object.fromEntries(fields) }) }
}

// Describes the plugin API to a model: what exists in its session, with the declarations from `js/types/plugin`.
import { call } from '../../host/methods.js'
import { codedError } from '../callers.js'
import { EMITTED } from '../known-events.js'
import { SERVICES, platform } from '../platform.js'
import { missingMembers } from '../stubs.js'
import { GLOBALS } from './globals.js'

/** @import { Context } from '../../cordis/context.js' */

const files = [...call('types.read', 'plugin.d.ts').matchAll(/path="(plugin\/.+?)"/g)]
const declarations = files.map(([, file]) => call('types.read', file)).join('\n').replaceAll('\r\n', '\n')

/**
 * The declarations that start with `head` at this depth of indentation, each with its comment.
 * @param {string} source
 * @param {number} depth
 * @param {string} head A regular expression.
 */
function declared(source, depth, head) {
  const indent = ' '.repeat(depth)
  const found = source.match(new RegExp(`^(?:${indent}/\\*\\*.*\\*/\\n)?${indent}${head}.*(?:\\n${indent}[ })].*)*`, 'gm'))
  return (found ?? []).map(text => text.replaceAll(/^ +/gm, ''))
}

/** @param {string[]} texts Returns the types that they name, and those that these name in turn. */
function referencedTypes(texts) {
  /** @type {Map<string, string[]>} */
  const types = new Map()
  for (let [level, from] = [0, texts]; level < 2; level++, from = [...types.values()].flat()) {
    for (const name of new Set(from.join('\n').replaceAll(/\/\*\*.*?\*\//g, '').match(/\b[A-Z]\w+/g))) {
      if (name !== 'Context') types.set(name, declared(declarations, 2, `(?:export )?(?:abstract )?(?:interface|type|class) ${name}\\b`))
    }
  }
  return [...types.values()].flat()
}

const contextMembers = declarations.match(/interface Context \{[^]*?\n {2}\}/g)?.join('\n') ?? ''

/** @param {Context} ctx */
const serviceNames = ctx => [...Object.keys(SERVICES).filter(name => platform.has(ctx, name)), ...ctx.realm.services.keys()]

/** @param {string} name @param {object} service */
function membersOf(name, service) {
  const members = new Set()
  for (let owner = Object(service); owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const key of Object.getOwnPropertyNames(owner)) members.add(key)
  }
  const lacking = missingMembers.flatMap(([owner, member]) => (owner === name ? [member] : []))
  return [...members].filter(key => !['constructor', 'ctx', ...lacking].includes(key))
}

/** @type {(what: string, name: unknown, known: string[]) => void} */
function checkKnown(what, name, known) {
  if (!known.includes(/** @type {string} */ (name))) throw codedError('INVALID_ARGS', `there is no ${what} ${JSON.stringify(name)}; there are: ${known.join(', ') || 'none'}`)
}

/** @type {Record<string, { method: string, key?: string, description: string, query: (ctx: any, name?: string) => unknown }>} */
const PROVIDERS = {
  Service: {
    method: 'listService',
    key: 'service',
    description: 'The names of the services, or with `service`, its members and types. Read one with ctx.get(name), or list it in `inject` and read ctx[name].',
    query(ctx, service) {
      if (service === undefined) return { services: serviceNames(ctx) }
      checkKnown('service', service, serviceNames(ctx))
      const declaration = Object.hasOwn(SERVICES, service) ? declared(contextMembers, 4, `${service}\\??:`) : []
      return { service, members: membersOf(service, ctx.get(service)), declaration, referencedTypes: referencedTypes(declaration) }
    },
  },
  Event: {
    method: 'listEvents',
    key: 'event',
    description: "The names of the events for ctx.on(), or with `event`, its listener's signature. A listener that is given `next` must return next() to pass on.",
    query(_, event) {
      const events = [...EMITTED].filter(name => !name.startsWith('internal/'))
      if (event === undefined) return { events }
      checkKnown('event', event, events)
      const declaration = declared(declarations, 4, `'${event}'`)
      return { event, declaration, referencedTypes: referencedTypes(declaration) }
    },
  },
  Builtin: {
    method: 'listBuiltins',
    description: "What the code has in scope, besides the language and Node's globals.",
    query: () => ({
      builtins: [
        { name: 'ctx', description: 'The argument of apply. What is registered through it is undone when the plugin stops.', signatures: declared(contextMembers, 4, '\\w+[<(]') },
        ...Object.entries(GLOBALS).map(([name, { description }]) => ({ name, description })),
      ],
    }),
  },
  Tool: {
    method: 'listTools',
    description: "The schemas of this agent's tools.",
    query: ctx => ({ tools: ctx.get('tools').schemas(ctx.agent) }),
  },
}

export const providers = () =>
  Object.entries(PROVIDERS).map(([id, { method, key, description }]) => ({
    platform: 'host',
    id,
    methods: [{ name: method, description, inputSchema: { type: 'object', properties: key ? { [key]: { type: 'string' } } : {} } }],
  }))

/**
 * @param {{ provider: string, method: string, input: Record<string, any> }} request
 * @param {Context} ctx
 */
export function query({ provider, method, input }, ctx) {
  checkKnown('provider', provider, Object.keys(PROVIDERS))
  const { key, ...known } = PROVIDERS[provider]
  checkKnown('method', method, [known.method])
  for (const given of Object.keys(input)) checkKnown('input', given, key ? [key] : [])
  return known.query(ctx, key && input[key])
}

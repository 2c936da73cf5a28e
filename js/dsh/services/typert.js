// The `typert` service: descriptions of the methods that plugins offer to the browser. `../web/remote.js` serves them.
import { unsupported } from '../../host/unsupported.js'
import { stubMembers } from '../stubs.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {{ parse(value: unknown): unknown }} Schema */
/** @typedef {{ mode: 'strict', schema?: Schema, create(): Schema } | { mode: 'src-json' }} Codec Early releases have `schema`, later ones `create`. */
/** @typedef {{ wire: string, lookup?: string, codec?: Codec, acceptsUndefined?: boolean }} Parameter */
/**
 * @typedef {{ service?: string, namespace: string, method: string, implementation?: string, invocation: { kind: string },
 *   mode?: string, parameters: Parameter[], cancellation?: unknown, result?: Codec }} Invocation
 */
/** @typedef {{ package: string, face: string, model?: unknown, schemas?: { name: string }[], invocations?: Invocation[] }} Contribution */
/** @typedef {{ parameter: string, wire: string, resolve(id: any, ctx: Context): unknown }} Lookup */

/** @type {Map<string, Contribution>} By `PACKAGE#FACE`. */
export const contributions = new Map()

/** @type {Map<string, Lookup>} The arguments that are sent as an id, and what each id stands for. */
export const lookups = new Map()
lookups.set('agent', { parameter: 'agent', wire: 'agentId', resolve: (id, ctx) => ctx.get('agents').get(id) })
lookups.set('session', { parameter: 'session', wire: 'sessionId', resolve: (id, ctx) => ctx.get('sessions').get(id) })

/**
 * @template T
 * @param {Context} ctx
 * @param {Map<string, T>} table
 * @param {string} key
 * @param {T} value
 */
function add(ctx, table, key, value) {
  if (table.has(key)) throw new Error(`typert: "${key}" is already registered`)
  return ctx.effect(() => {
    table.set(key, value)
    return () => void table.delete(key)
  })
}

/** @type {(filter: { package?: string, face?: string }) => [string, Contribution][]} */
const matching = filter => [...contributions].filter(([, { package: name, face }]) => (filter.package ?? name) === name && (filter.face ?? face) === face)

const invocations = () => [...contributions.values()].flatMap(contribution => contribution.invocations ?? [])

export default class Typert {
  contexts = unsupported('typert.contexts')
  remotes = unsupported('typert.remotes')
  local = {
    list: invocations,
    get: (/** @type {string} */ endpoint) => invocations().find(({ namespace, method }) => `${namespace}/${method}` === endpoint),
    subscribe: unsupported('typert.local.subscribe'),
  }

  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
    this.lookups = {
      register: (/** @type {string} */ key, /** @type {Lookup} */ lookup) => add(ctx, lookups, key, lookup),
      configure: unsupported('typert.lookups.configure'),
    }
  }

  /** @param {Contribution} contribution */
  register(contribution) {
    if (typeof contribution?.package !== 'string' || !['host', 'client'].includes(contribution.face)) {
      throw new TypeError('typert.register() takes a package name, and a face that is host or client')
    }
    return add(this.ctx, contributions, `${contribution.package}#${contribution.face}`, contribution)
  }

  /** The schemas. */
  list(filter = {}) {
    return matching(filter).flatMap(([, { package: name, face, schemas = [] }]) => schemas.map(schema => ({ ...schema, package: name, face, key: `${name}#${schema.name}` })))
  }

  /** @param {string} key */
  get(key) {
    return this.list().find(schema => schema.key === key)
  }

  listPackages(filter = {}) {
    return matching(filter).map(([key, { package: name, face, model }]) => ({ package: name, face, key, model }))
  }

  /** @param {string} name */
  getPackage(name, face = 'host') {
    return this.listPackages({ package: name, face }).at(0)
  }
}

stubMembers(Typert, 'typert', 'resolve toJSONSchema')

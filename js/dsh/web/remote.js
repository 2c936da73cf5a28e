// The methods that plugins' services offer to the browser, each at /api/NAMESPACE/METHOD. dsh calls them Typert remotes.
import native from 'qdsh:native'
import { withDescendants } from '../../cordis/fiber.js'
import { messageOf, report } from '../../host/errors.js'
import { root } from '../scopes.js'
import { contributions, lookups } from '../services/typert.js'
import { pluginOf } from './routes.js'
import { endpointIn, rpcFailure, rpcRoute } from './rpc.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Codec, Invocation, Parameter } from '../services/typert.js' */
/** @typedef {{ plugin: string, ctx: Context, service: any, invocation: Invocation }} Endpoint */

const protocol = () => native.load('qdsh:packages/dsh-typert-protocol.js')

/**
 * The invocations that a package declares in its `./typert` export.
 * @param {string | undefined} name The row's name.
 * @param {string} file
 * @returns {Promise<Invocation[]>}
 */
async function declaredBy(name, file) {
  let manifest
  try {
    manifest = native.resolve(`${name}/typert`, file, 'import')
  } catch {
    return []
  }
  const module = await import(manifest).catch(error => report(error, `the remote methods of ${name} do not load`))
  return module?.TYPERT?.invocations ?? []
}

/**
 * The invocations of the methods that have the `@Remote` decorator. Their arguments are named as in their source.
 * @param {any} service
 * @returns {Invocation[]}
 */
function decoratedIn(service) {
  return protocol().remoteMethods(service).map((/** @type {any} */ { method, exportName = method, invocation, mode }) => {
    const [, list = ''] = /\(([^)]*)\)/.exec(String(service[method])) ?? []
    const names = list.split(',').map(name => name.trim()).filter(Boolean)
    const cancellation = names.at(-1) === 'signal' && names.pop()
    const parameters = names.map(name => {
      const [lookup, { wire = name } = {}] = [...lookups].find(([, { parameter }]) => parameter === name) ?? []
      return { wire, lookup, acceptsUndefined: !lookup }
    })
    return { namespace: service.typertRemote.namespace, method: exportName, implementation: method, invocation, mode, parameters, cancellation }
  })
}

/** Every endpoint of the services that are running, by `NAMESPACE/METHOD`. */
export async function endpoints() {
  /** @type {Map<string, Endpoint>} */
  const found = new Map()
  const registered = [...contributions.values()].flatMap(({ invocations = [] }) => invocations)
  const provided = withDescendants(root.fiber).flatMap(fiber => [...fiber.services.values()].filter(entry => entry.fiber === fiber))
  for (const { name, value: service, fiber } of provided.filter(({ value }) => value?.typertRemote?.namespace)) {
    const plugin = pluginOf(fiber.ctx)
    const described = [...registered, ...(await declaredBy(fiber.entry?.options.name, plugin))].filter(invocation => invocation.service === name)
    for (const invocation of [...described, ...decoratedIn(service)]) {
      const endpoint = `${invocation.namespace}/${invocation.method}`
      if (!found.has(endpoint)) found.set(endpoint, { plugin, ctx: fiber.ctx, service, invocation })
    }
  }
  return found
}

/** @type {(codec: Codec | undefined, value: unknown) => unknown} */
const decode = (codec, value) => (codec?.mode === 'strict' ? (codec.schema ?? codec.create()).parse(value) : value)

/**
 * @param {Context} ctx
 * @param {Parameter} parameter
 * @param {Record<string, unknown>} args
 */
async function argumentFor(ctx, { wire, lookup, codec, acceptsUndefined }, args) {
  if (!Object.hasOwn(args, wire)) {
    if (!lookup && (acceptsUndefined || codec?.mode === 'src-json')) return undefined
    throw new Error(`the argument ${wire} is missing`)
  }
  const value = decode(codec, args[wire])
  if (!lookup) return value
  const found = await lookups.get(lookup)?.resolve(value, ctx)
  if (found === undefined) throw new Error(`there is no ${lookup} ${JSON.stringify(value)}`)
  return found
}

/**
 * @param {Endpoint} endpoint
 * @param {any} args
 * @param {AbortSignal} signal
 */
export async function invoke({ ctx, service, invocation }, args, signal) {
  const { method, implementation = method, parameters, cancellation, result } = invocation
  if (invocation.invocation.kind !== 'direct' || invocation.mode === 'stream') throw new Error('a remote method that has a scope or streams is not supported by qdsh')
  if (typeof args !== 'object' || args === null || Array.isArray(args)) throw new Error('the payload must be { "args": { NAME: VALUE } }')
  const unknown = Object.keys(args).find(name => !parameters.some(({ wire }) => wire === name))
  if (unknown !== undefined) throw new Error(`${method} has no argument ${unknown}; it takes: ${parameters.map(({ wire }) => wire).join(', ') || 'none'}`)
  const values = await Promise.all(parameters.map(parameter => argumentFor(ctx, parameter, args)))
  return decode(result, await service[implementation](...values, ...(cancellation ? [signal] : [])))
}

/** @param {any} error */
function failureOf(error) {
  if (error instanceof protocol().TypertLookupFailure) return { ok: false, error: error.failure }
  const meant = protocol().remoteErrorOf(error)
  return meant ? rpcFailure(meant.code, meant.message, meant.details) : rpcFailure('internal', messageOf(error))
}

/**
 * The route of the endpoint at a path, if there is one.
 * @param {string} path
 */
export async function findRemote(path) {
  const name = endpointIn('/api', path)
  const endpoint = name && (await endpoints()).get(name)
  if (!endpoint) return undefined
  const handler = rpcRoute('/api', (_, payload, signal) => invoke(endpoint, payload?.args, signal).then(value => ({ ok: true, value }), failureOf))
  return { path, plugin: endpoint.plugin, handler }
}

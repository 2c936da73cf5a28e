// Runs the plugins that a model has written, on the thread of their session. `Request` in
// `src/services/session_thread.rs` is the other end.
import native from 'qdsh:native'
import { Fiber, FiberState, whenSettled, withDescendants } from '../../cordis/fiber.js'
import { define } from '../../cordis/plugin.js'
import { messageOf, placeOf } from '../../host/errors.js'
import { agentOf } from '../agent.js'
import { codedError } from '../callers.js'
import { contextOf } from '../scopes.js'
import { pluginContext } from './context.js'
import { GLOBALS, globalsFor } from './globals.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {{ owner: Fiber, unknownEvents: Set<string> }} Run `owner` holds the plugin and its timers. */

/** @type {Map<string, Run>} */
const runs = new Map()

/** @param {string} code It starts on the first line, so that line numbers are the model's own. */
const wrap = code => `((${Object.keys(GLOBALS)}) => async function () {${code}\n})`

/** @param {string} plugin */
function status(plugin) {
  const { owner, unknownEvents } = /** @type {Run} */ (runs.get(plugin))
  const fibers = withDescendants(owner)
  const waitingFor = [...new Set(fibers.flatMap(fiber => (fiber.state === FiberState.PENDING ? fiber.missing : [])))]
  const provides = fibers.flatMap(fiber => [...fiber.services].flatMap(([name, entry]) => (entry.fiber === fiber ? [name] : [])))
  const failed = fibers.find(fiber => fiber.state === FiberState.FAILED)
  if (failed) return { status: 'failed', error: { message: messageOf(failed.error) } }
  return { status: waitingFor.length > 0 ? 'waiting' : 'running', provides, waitingFor, unknownEvents: [...unknownEvents] }
}

/** @type {Record<string, (request: any, ctx: Context) => unknown>} */
const ANSWERS = {
  check({ code }) {
    try {
      native.checkSyntax(wrap(code), '/code')
    } catch (error) {
      const lines = code.split('\n')
      const line = Math.min(Number(placeOf(error)?.split(':')[1] ?? 1), lines.length)
      const advice = 'It must be the body of a function in plain JavaScript, with no import, export or types.'
      throw codedError('INVALID_ARGS', `line ${line} of code.host: ${messageOf(error)}\n${lines[line - 1].slice(0, 200)}\n${advice}`)
    }
  },

  async start({ plugin, package: version, code }, session) {
    // Messages give a line only for what looks like an absolute path.
    const file = `/<session>/${plugin}/${version}.js`
    /** @type {Set<string>} */
    const unknownEvents = new Set()
    const owner = new Fiber(pluginContext(session, file, unknownEvents))
    try {
      const returned = await native.evaluate(wrap(code), file, undefined)(...globalsFor(owner.ctx, plugin))()
      if (!returned) throw new Error('code.host returned no plugin; end it with: return { apply(ctx) { ... } }')
      const definition = define(returned)
      const fiber = new Fiber(owner.ctx, { ...definition, name: definition.name || plugin }, () => ({}))
      await whenSettled(() => [session.fiber])
      const failed = withDescendants(fiber).find(({ state }) => state === FiberState.FAILED)
      if (failed) throw failed.error
    } catch (error) {
      await owner.dispose()
      throw error
    }
    runs.set(plugin, { owner, unknownEvents })
    return status(plugin)
  },

  async stop({ plugin }) {
    await runs.get(plugin)?.owner.dispose()
    runs.delete(plugin)
  },

  status: ({ plugin }) => status(plugin),
  providers: () => native.load('qdsh:dsh/dynamic/inspect.js').providers(),
  query: (request, ctx) => native.load('qdsh:dsh/dynamic/inspect.js').query(request, ctx),
}

/** @param {{ agent: number, scope: number, request: { kind: string } }} params */
export function answer({ agent, scope, request }) {
  return ANSWERS[request.kind](request, contextOf(scope).extend({ agent: agentOf(agent) }))
}

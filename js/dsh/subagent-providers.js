// Runs the children of a plugin's subagent provider. `src/plugin/bridge/providers.rs` is the other end.
import { callback } from '../host/callbacks.js'
import { hold } from '../host/methods.js'
import { agentOf } from './agent.js'
import { codedError } from './callers.js'
import { contentToRust } from './messages.js'
import { originOf, scopeOf } from './registration.js'
import { seedToRust } from './session.js'

/** @import { Context } from '../cordis/context.js' */
/** @import { Agent } from './agent.js' */
/** @typedef {{ controller: AbortController, started: Promise<any>, hasEnded?: boolean }} Run */

/** @type {Set<any>} The providers that plugins have registered. */
export const registered = new Set()

/** @type {Record<string, string>} The failure behind each of dsh's reasons. Any other reason is an error. */
const CODES = { aborted: 'ABORTED', 'max-tokens': 'MAX_TOKENS', refusal: 'BLOCKED' }

/** The parts of a request that a provider must declare, since ignoring one would free the child from a limit. */
const CAPABILITIES = ['outputSchema', 'toolFilter', 'persona', 'agentPreset']

/** @param {object} object */
const withoutNulls = object => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null && value !== undefined))

/** @type {(provider: any, raw: any, parent: Agent, signal: AbortSignal) => Promise<any>} */
async function start(provider, { descriptor, profile, prompt, route, answerTool }, parent, signal) {
  const { label, persona, toolFilter, agentPreset, cwd } = profile
  const given = { agentOptions: route, outputSchema: answerTool?.parameters, toolFilter: toolFilter && withoutNulls(toolFilter), persona, agentPreset, cwd }
  const request = { ...withoutNulls(given), label, prompt, parent, signal, descriptor }
  const lacking = CAPABILITIES.find(name => name in request && !provider.capabilities?.[name])
  if (lacking) throw codedError('UNSUPPORTED_CAPABILITY', `the subagent provider "${provider.name}" does not support ${lacking}`)
  const run = await provider.start(request)
  if (typeof run?.id !== 'string') throw new TypeError(`start() of the subagent provider "${provider.name}" must return { id, result, dispose }`)
  return run
}

/** @param {any} result */
function answerToRust({ output = [], structured, stopReason, diagnostic }) {
  const error = { code: CODES[stopReason] ?? 'PLUGIN_ERROR', message: diagnostic ?? `it stopped with the reason "${stopReason}"` }
  return { output: contentToRust(output), structured, error: stopReason === 'completed' ? null : error }
}

/**
 * @param {Context} ctx
 * @param {any} provider
 * @returns {() => void} Unregisters it. Children that are running go on.
 */
export function registerProvider(ctx, provider) {
  const name = provider?.name
  if (typeof name !== 'string' || !name || typeof provider.start !== 'function') throw new TypeError('a subagent provider needs a name and a start function')
  /** @type {Map<string, Run>} */
  const runs = new Map()
  const serve = callback(originOf(ctx, `the subagent provider "${name}"`), async ([step, key, raw], task) => {
    if (step === 'seed') return seedToRust((await provider.prepareContinuable({ sessionId: key, parent: agentOf(task.agent), signal: task.signal }))?.seed)
    if (step === 'start') {
      const controller = new AbortController()
      runs.set(key, { controller, started: start(provider, raw, agentOf(task.agent), controller.signal) })
    }
    const run = /** @type {Run} */ (runs.get(key))
    if (step === 'start') return (await run.started).id
    if (step === 'answer') return answerToRust(await Promise.resolve((await run.started).result).finally(() => (run.hasEnded = true)))
    runs.delete(key)
    if (!run.hasEnded) run.controller.abort()
    // A failure to start has been reported to the caller already.
    await (await run.started.catch(() => undefined))?.dispose?.()
  })
  const [forks, isContinuable] = [provider.inheritsParentContext === true, typeof provider.prepareContinuable === 'function']
  const drop = hold('subagents.registerProvider', { scope: scopeOf(ctx), name, forks, isContinuable, serve })
  registered.add(provider)
  return () => {
    registered.delete(provider)
    drop()
  }
}

// Makes a plugin's adapter a provider in Rust.
import { FiberState } from '../../cordis/fiber.js'
import { callback } from '../../host/callbacks.js'
import { report } from '../../host/errors.js'
import { call, hold } from '../../host/methods.js'
import { notify } from '../notify.js'
import { originOf, scopeOf } from '../registration.js'
import { optionsFromRust, replyOf } from '../streams.js'

/** @import { Context } from '../../cordis/context.js' */

/** @type {Set<{ provider: string, adapter: any }>} Two presets may register one provider. */
const served = new Set()

/** @param {string} provider The newest adapter of a plugin that has this name. */
export const adapterOf = provider => [...served].findLast(entry => entry.provider === provider)?.adapter

/** @param {Context} ctx A plugin that is unloading is not told of its own removals, or it would register them again. */
export function announceProviders({ fiber, root }) {
  const announce = () => notify(root, 'llm/adapters-updated')
  if (fiber.state === FiberState.UNLOADING) Promise.resolve().then(() => fiber.inertia).then(announce)
  else announce()
}

/** @param {any} policy dsh's has its backoff at the top level. */
function retryToRust(policy) {
  if (!policy) return undefined
  const { mode, maxRetries, retryableCodes, initialDelayMs, maxDelayMs, jitterRatio } = policy
  return { mode, maxRetries, retryableCodes, backoff: { initialDelayMs, maxDelayMs, jitterRatio } }
}

/**
 * Registers an adapter under one provider name.
 * @param {Context} ctx
 * @param {string} provider
 * @param {any} adapter
 */
export function serve(ctx, provider, adapter) {
  const entry = { provider, adapter }
  /** @param {any} model */
  const describe = ({ id, context, defaultMaxTokens, inputModalities = [], cost }) => {
    const takesImages = inputModalities.includes('image')
    call('llm.describeModel', [handle, { id, contextWindow: context?.contextWindow, maxTokens: defaultMaxTokens, takesImages, cost }])
  }
  const retry = retryToRust(adapter.providerRetryPolicy?.(provider))
  const stream = callback(originOf(ctx, `the adapter for "${provider}"`), async ({ sessionId, ...raw }, task) => {
    const { model } = raw.route
    const prepared = await adapter.prepareCall?.(provider, model, task.signal)
    describe({ ...(prepared?.model ?? (await adapter.resolveModel?.(provider, model, task.signal))), id: model })
    const options = { ...optionsFromRust(raw, task.signal), ...(sessionId && { sessionId }) }
    return replyOf((prepared ?? adapter).stream(options), ({ type, text }) => {
      if (type === 'text-delta') return task.ask({ text })
      if (type === 'reasoning-delta') return task.ask({ reasoning: text })
    })
  })
  const handle = call('llm.createAdapter', stream)
  const unregister = hold('llm.registerAdapter', { scope: scopeOf(ctx), provider, adapter: handle, retry })
  served.add(entry)
  Promise.resolve(adapter.listModels?.(provider) ?? [])
    .then(models => served.has(entry) && models.forEach(describe))
    .catch(error => report(error, `cannot list the models of "${provider}"`))
  return () => {
    served.delete(entry)
    unregister()
    call('drop', handle)
  }
}

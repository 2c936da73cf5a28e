// The `llm` service.
import { callback } from '../../host/callbacks.js'
import { report } from '../../host/errors.js'
import { call, hold, request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { stubMembers } from '../stubs.js'
import { originOf, scopeOf } from '../registration.js'
import { chunksOf, optionsToRust, replyOf, optionsFromRust } from '../streams.js'

/** @import { Context } from '../../cordis/context.js' */

/** @type {(provider: string, model: any) => object} */
const modelFromRust = (provider, { id, contextWindow, maxTokens, takesImages }) => ({
  provider,
  id,
  name: id,
  inputModalities: takesImages ? ['text', 'image'] : ['text'],
  context: { contextWindow },
  defaultMaxTokens: maxTokens,
})

/**
 * Registers a plugin's adapter under one provider name.
 * @param {Context} ctx
 * @param {string} provider
 * @param {any} adapter
 */
function serve(ctx, provider, adapter) {
  /** @param {any} model */
  const describe = ({ id, context, defaultMaxTokens, inputModalities = [] }) => {
    const takesImages = inputModalities.includes('image')
    call('llm.describeModel', [handle, { id, contextWindow: context?.contextWindow, maxTokens: defaultMaxTokens, takesImages }])
  }
  const stream = callback(originOf(ctx, `the adapter for "${provider}"`), async (raw, task) => {
    const { model } = raw.route
    const prepared = await adapter.prepareCall?.(provider, model, task.signal)
    describe({ ...(prepared?.model ?? (await adapter.resolveModel?.(provider, model, task.signal))), id: model })
    return replyOf((prepared ?? adapter).stream(optionsFromRust(raw, task.signal)), ({ type, text }) => {
      if (type === 'text-delta') return task.ask({ text })
      if (type === 'reasoning-delta') return task.ask({ reasoning: text })
    })
  })
  const handle = call('llm.createAdapter', stream)
  const unregister = hold('llm.registerAdapter', { scope: scopeOf(ctx), provider, adapter: handle })
  Promise.resolve(adapter.listModels?.(provider) ?? [])
    .then(models => models.forEach(describe))
    .catch(error => report(error, `cannot list the models of "${provider}"`))
  return () => {
    unregister()
    call('drop', handle)
  }
}

export default class Llm {
  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /**
   * @param {string[]} providers
   * @param {any} adapter
   */
  registerAdapter(providers, adapter) {
    if (!Array.isArray(providers) || typeof adapter?.stream !== 'function') {
      throw new TypeError('llm.registerAdapter() takes a list of provider names, and an adapter with a stream method')
    }
    /** @param {string[]} names */
    const start = names => this.ctx.effect(() => names.map(name => serve(this.ctx, name, adapter)))
    let stop = start(providers)
    /** @param {string[]} names */
    const replace = names => void (stop(), (stop = start(names)))
    return Object.assign(() => stop(), { replace })
  }

  listProviders() {
    return call('llm.listProviders', scopeOf(this.ctx)).map((/** @type {string} */ id) => ({ id, name: id }))
  }

  /** @param {any} options */
  stream(options) {
    const params = { scope: scopeOf(this.ctx), agent: current.agent, ...optionsToRust(options) }
    return chunksOf(() => request('llm.ask', params, options.signal))
  }

  /** @param {string} provider */
  async listModels(provider) {
    return call('llm.listModels', [scopeOf(this.ctx), provider]).map((/** @type {object} */ model) => modelFromRust(provider, model))
  }

  /** @type {(provider: string, model: string) => Promise<any>} */
  async resolveModelInfo(provider, model) {
    return modelFromRust(provider, call('llm.model', [scopeOf(this.ctx), provider, model]))
  }

  /** @param {{ provider: string, model: string }} config */
  async resolveCallConfig(config) {
    return { maxTokens: (await this.resolveModelInfo(config.provider, config.model)).defaultMaxTokens, ...config }
  }

  /** @param {{ provider: string, model: string }} config */
  async prepareCall(config) {
    const { context } = await this.resolveModelInfo(config.provider, config.model)
    return { config: await this.resolveCallConfig(config), context, stream: (/** @type {object} */ options) => this.stream(options) }
  }
}

stubMembers(Llm, 'llm', 'discoverModels listConfigurableProviders providerRetryPolicy registerConfigurableProviders registerModelDiscovery')

// The `llm` service.
import native from 'qdsh:native'
import { call, request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { BuiltInService } from '../built-in-service.js'
import { adapterOf, announceProviders, serve } from '../llm/adapters.js'
import { scopeOf } from '../registration.js'
import { chunksOf, optionsToRust } from '../streams.js'

/** @returns {typeof import('../llm/directory.js')} */
const directory = () => native.load('qdsh:dsh/llm/directory.js')

/** @type {(provider: string, model: any) => object} */
const modelFromRust = (provider, { id, contextWindow, maxTokens, takesImages }) => ({
  provider,
  id,
  name: id,
  inputModalities: takesImages ? ['text', 'image'] : ['text'],
  context: { contextWindow },
  defaultMaxTokens: maxTokens,
})

export default class Llm extends BuiltInService {
  /**
   * @param {string[]} providers
   * @param {any} adapter
   */
  registerAdapter(providers, adapter) {
    if (!Array.isArray(providers) || typeof adapter?.stream !== 'function') {
      throw new TypeError('llm.registerAdapter() takes a list of provider names, and an adapter with a stream method')
    }
    /** @type {(() => void)[]} */
    const stops = []
    /** @param {string[]} names */
    const replace = names => {
      for (const stop of stops.splice(0)) stop()
      for (const name of names) stops.push(serve(this.ctx, name, adapter))
      announceProviders(this.ctx)
    }
    let isDisposed = false
    const dispose = this.ctx.effect(() => () => ((isDisposed = true), replace([])))
    replace(providers)
    /** @param {string[]} names */
    const replaceIfLive = names => {
      if (isDisposed) throw Object.assign(new Error('this registration has been disposed'), { code: 'REGISTRATION_DISPOSED' })
      replace(names)
    }
    return Object.assign(() => dispose(), { replace: replaceIfLive })
  }

  /** @returns {{ id: string, name: string }[]} */
  listProviders() {
    return call('llm.listProviders', scopeOf(this.ctx)).map((/** @type {string} */ id) => ({ id, name: adapterOf(id)?.providerInfo?.(id)?.name ?? id }))
  }

  /** @param {string} provider */
  providerRetryPolicy(provider) {
    return call('llm.retryPolicy', [scopeOf(this.ctx), provider])
  }

  /** @param {string} provider Private in dsh, but plugins that wrap a provider use its `adapter`. */
  registration(provider) {
    const [retryPolicy, info] = [this.providerRetryPolicy(provider), this.listProviders().find(({ id }) => id === provider)]
    const adapter = adapterOf(provider) ?? {
      providerInfo: (/** @type {string} */ id) => ({ ...info, id }),
      providerRetryPolicy: () => retryPolicy,
      listModels: async (/** @type {string} */ name) => (await this.listModels(provider)).map(model => ({ ...model, provider: name })),
      resolveModel: async (/** @type {string} */ name, /** @type {string} */ model) => ({ ...(await this.resolveModelInfo(provider, model)), provider: name }),
      stream: (/** @type {object} */ options) => this.stream({ ...options, provider }),
    }
    return { adapter, provider: info, retryPolicy }
  }

  /** @param {any} options */
  stream(options) {
    const params = { scope: scopeOf(this.ctx), agent: current.agent, ...optionsToRust(options) }
    return chunksOf(() => request('llm.ask', params, options.signal))
  }

  /** @type {(provider: string) => Promise<object[]>} */
  async listModels(provider) {
    const known = call('llm.listModels', [scopeOf(this.ctx), provider])
    /** @type {any[]} */
    const listed = (await adapterOf(provider)?.listModels?.(provider)) ?? known.map((/** @type {object} */ model) => modelFromRust(provider, model))
    return adapterOf(provider) ? listed.map(model => ({ ...this.#known(provider, model.id), ...model })) : listed
  }

  /** @type {(provider: string, model: string, signal?: AbortSignal) => Promise<any>} */
  async resolveModelInfo(provider, model, signal) {
    return { ...this.#known(provider, model), ...(await adapterOf(provider)?.resolveModel?.(provider, model, signal)) }
  }

  /** @type {(provider: string, model: string) => object} */
  #known(provider, model) {
    return modelFromRust(provider, call('llm.model', [scopeOf(this.ctx), provider, model]))
  }

  /** @param {{ provider: string, model: string }} config */
  async resolveCallConfig(config) {
    return { maxTokens: (await this.resolveModelInfo(config.provider, config.model)).defaultMaxTokens, ...config }
  }

  /** @param {{ provider: string, model: string }} config */
  async prepareCall(config) {
    const { context, inputModalities } = await this.resolveModelInfo(config.provider, config.model)
    const [retryPolicy, stream] = [this.providerRetryPolicy(config.provider), (/** @type {object} */ options) => this.stream(options)]
    return { config: await this.resolveCallConfig(config), context, inputModalities, retryPolicy, stream }
  }

  /** @param {any[]} entries */
  registerConfigurableProviders(entries) {
    return directory().declareProviders(this.ctx, entries)
  }

  listConfigurableProviders() {
    return directory().configurableProviders()
  }

  /** @type {(ns: string, discover: any) => () => unknown} */
  registerModelDiscovery(ns, discover) {
    return directory().addDiscovery(this.ctx, ns, discover)
  }

  /** @type {(ns: string, request: object) => Promise<object[]>} */
  discoverModels(ns, request) {
    return directory().discoverModels(ns, request)
  }
}

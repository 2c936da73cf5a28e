// The `llm` service.
import { callback } from '../../host/callbacks.js'
import { errorOf, report } from '../../host/errors.js'
import { call, hold } from '../../host/methods.js'
import { BlockAssembler } from '../assembler.js'
import { showMessage } from '../messages.js'
import { originOf, scopeOf } from '../registration.js'
import { showSchema } from '../schemas.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Task } from '../../host/callbacks.js' */

/**
 * @param {any} request
 * @param {Task} task
 */
function optionsOf({ route, system, tools, messages }, task) {
  return { ...route, ...(system && { system }), tools: tools.map(showSchema), messages: messages.map(showMessage), signal: task.signal }
}

/**
 * @param {AsyncIterable<any>} stream
 * @param {Task} task
 */
async function replyOf(stream, task) {
  const reply = new BlockAssembler()
  for await (const chunk of stream) {
    reply.push(chunk)
    if (chunk.type === 'text-delta') await task.ask({ text: chunk.text })
    if (chunk.type === 'reasoning-delta') await task.ask({ reasoning: chunk.text })
  }
  if (reply.finish.failure) throw errorOf(reply.finish.failure)
  return { content: reply.blocks(), usage: reply.usage ?? {}, truncated: reply.finish.kind === 'max-tokens' }
}

/**
 * Puts a plugin's adapter behind one provider name.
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
  const stream = callback(originOf(ctx, `the adapter for "${provider}"`), async (request, task) => {
    const { model } = request.route
    const prepared = await adapter.prepareCall?.(provider, model, task.signal)
    describe({ ...(prepared?.model ?? (await adapter.resolveModel?.(provider, model, task.signal))), id: model })
    return replyOf((prepared ?? adapter).stream(optionsOf(request, task)), task)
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
}

// dsh's loop gets each prompt from `systemPrompt.assemble`, so plugins wrap that member to change it. qdsh's loop does
// not call it. Once it is wrapped, a listener calls it instead, and the built-in member then stands for the listener's `next`.
import { listen } from './events.js'

/** @import { Context } from '../cordis/context.js' */
/** @typedef {{ sections: object[], contexts: object[], tools: object[], variables: object }} Assembly */

/** @type {WeakMap<object, () => Promise<Assembly>>} By agent, while the listener runs. */
const running = new WeakMap()
/** @type {WeakMap<object, Assembly>} By agent: the latest prompt as it was before the wrappers. */
const unwrapped = new WeakMap()

let isListening = false

/** @type {(assembly: Assembly) => Assembly} Wrappers edit what they are given. */
const copy = ({ sections, contexts, tools, variables }) => ({
  sections: sections.map(section => ({ ...section })),
  contexts: contexts.map(context => ({ ...context })),
  tools: [...tools],
  variables: { ...variables },
})

/**
 * The listener outlasts the plugin, since a later plugin may wrap the member too.
 * @param {Context} ctx
 * @param {{ assemble(context: object): unknown }} service
 */
export function useWrappers(ctx, service) {
  if (isListening) return
  isListening = true
  /** @type {(assembly: Assembly, context: { agent: object }, next: () => Promise<Assembly>) => Promise<unknown>} */
  const listener = async (_, context, next) => {
    /** @type {Promise<Assembly> | undefined} */
    let result
    const inner = () => (result ??= next().then(assembly => (unwrapped.set(context.agent, assembly), assembly)))
    running.set(context.agent, inner)
    try {
      return await service.assemble(context)
    } finally {
      if (running.get(context.agent) === inner) running.delete(context.agent)
    }
  }
  listen(ctx, 'system-prompt/assemble', listener, { prepend: true, global: true })
}

/**
 * An agent's prompt without the wrappers' changes, which they are about to make.
 * @param {object} agent
 * @param {() => Promise<Assembly>} assemble Asks the loop, and so runs the listener.
 */
export async function beforeWrappers(agent, assemble) {
  const inner = running.get(agent)
  if (inner) return copy(await inner())
  const whole = await assemble()
  return copy(unwrapped.get(agent) ?? whole)
}

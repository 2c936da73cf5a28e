// Plugs qdsh's services and events into the kernel. Each service is compiled when a plugin first reads it.
import native from 'qdsh:native'
import { report } from '../host/errors.js'
import { call, hold } from '../host/methods.js'
import { scopeOf } from './registration.js'

/** @import { Fiber } from '../cordis/fiber.js' */

/**
 * The module of each service; its default export is a class that is made for each context that uses it.
 * One with `row` exists only where a native row provides it.
 * @type {Record<string, { module: string, row?: true }>}
 */
const SERVICES = {
  agentDefaultModel: { module: 'default-model' },
  agentPresets: { module: 'presets' },
  agents: { module: 'agents' },
  commands: { module: 'commands' },
  llm: { module: 'llm' },
  sessionProjections: { module: 'projections' },
  sessions: { module: 'sessions' },
  skills: { module: 'skills' },
  subagents: { module: 'subagents', row: true },
  systemPrompt: { module: 'prompt' },
  timer: { module: 'timer' },
  tools: { module: 'tools' },
}

/** @type {Set<Fiber>} Rows whose failures Rust has yet to ask for. */
export const mounting = new Set()

/** @type {(fiber: Fiber | undefined) => boolean} */
const isMounting = fiber => fiber !== undefined && (mounting.has(fiber) || isMounting(fiber.parent.fiber))

/** @type {import('../cordis/context.js').Platform} */
export const platform = {
  has: (ctx, name) => Object.hasOwn(SERVICES, name) && (!SERVICES[name].row || call('scope.offers', { scope: scopeOf(ctx), name })),
  service: (ctx, name) => new (native.load(`qdsh:dsh/services/${SERVICES[name].module}.js`).default)(ctx),
  provided: (ctx, name) => hold('scope.offer', { scope: scopeOf(ctx), name }),
  listen: (ctx, name, listener, options) => native.load('qdsh:dsh/events.js').listen(ctx, name, listener, options),
  report(fiber, error) {
    if (fiber.error !== error || !isMounting(fiber)) report(error, `the plugin ${fiber.name} failed`)
  },
}

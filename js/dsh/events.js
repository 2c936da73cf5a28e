// The events that come from Rust. Listening to one registers a hook or an observer there.
import native from 'qdsh:native'
import { callback } from '../host/callbacks.js'
import { errorOf, report } from '../host/errors.js'
import { hold } from '../host/methods.js'
import { agentOf } from './agent.js'
import { executionOf, resultFromRust } from './execution.js'
import { hostOf, originOf, scopeOf } from './registration.js'
import { FILE_EVENTS } from './scopes.js'
import { Session } from './session.js'
import { WATERFALLS, withSignal } from './waterfalls.js'

/** @import { Context, ListenOptions } from '../cordis/context.js' */
/** @import { Listener } from '../cordis/events.js' */
/** @import { Callback } from '../host/callbacks.js' */
/** @import { Agent } from './agent.js' */

/** @param {Agent} agent */
const sourceOf = agent => (agent.session.events.some(event => event.type === 'turn/start') ? 'resume' : 'startup')

/** @type {Record<string, (raw: any, agent: Agent) => object>} Builds the payload of each event whose listeners are awaited in order. */
const SERIAL = {
  'agent/created': (_, agent) => ({ agent, source: sourceOf(agent) }),
  'agent/turn-stopping': ({ turn }, agent) => ({ agent, turn }),
}

/** The parent agent waits only for the synchronous part of a listener to these events. */
const SUBAGENT_EVENTS = ['subagent/start', 'subagent/end']

/** These need no agent, and Rust gives their arguments as they are. */
const WORKFLOW_EVENTS = ['start', 'phase', 'log', 'agent-start', 'agent-end', 'end'].map(name => `workflow/${name}`)

/** @type {(raw: object, agent: Agent) => unknown[]} */
const payload = (raw, agent) => [{ agent, ...raw }]

/** @type {(raw: { seq: number }, agent: Agent) => unknown[] | undefined} */
function goalChange({ seq }, agent) {
  const event = agent.session.eventAt(seq)
  if (event?.type !== 'goal/change') return undefined
  const { operation, goal, cleared, roundsStarted, createdAt, updatedAt } = event.data
  const { id, revision } = goal ?? cleared
  const view = goal && { ...goal, roundsStarted, createdAt, updatedAt, activation: agent.ctx.get('goals')?.get(agent)?.activation }
  return [{ agent, change: { operation, ref: { id, revision }, ...(view && { goal: view }) } }]
}

/** @type {(raw: { seq: number }, agent: Agent) => unknown[] | undefined} */
function presetSelection({ seq }, { session }) {
  const event = session.eventAt(seq)
  return event?.type === 'agent-preset/selected' ? [session.id, event.data.agentPreset] : undefined
}

/** @type {Record<string, [topic: string, args: (raw: any, agent: Agent) => unknown[] | undefined]>} The listener is skipped if `args` returns `undefined`. */
const NOTICES = {
  'agent/session-start': ['started', (_, agent) => [{ agent, source: sourceOf(agent) }]],
  'agent/status': ['status', payload],
  'agent/inbox/inserted': ['inserted', payload],
  'agent/inbox/claimed': ['claimed', payload],
  'agent/inbox/discarded': ['discarded', payload],
  'agent/error': ['failed', ({ turn, error }, agent) => [{ agent, turn, error: errorOf(error) }]],
  'agent/disposed': ['disposed', payload],
  'agent-preset/selected': ['event', presetSelection],
  'goal/changed': ['event', goalChange],
  'session/created': ['started', (_, { session }) => [session]],
  'session/disposed': ['disposed', (_, { session }) => [session]],
  'tools/result': ['tool-result', ({ call, result }) => [executionOf(call), resultFromRust(result)]],
}

/**
 * @param {string} name
 * @param {string} origin
 * @param {() => Listener | undefined} listener Returns `undefined` once the listener has been removed.
 * @returns {Callback}
 */
function waterfallHook(name, origin, listener) {
  const { args: argsOf, fallback, change, next: wrap = ask => ask(), fromRust = outcome => outcome, toRust = result => result } = WATERFALLS[name]
  return async ([raw, isLast], task) => {
    const args = argsOf(raw, agentOf(task.agent), task)
    const next = () => wrap(async () => (isLast && fallback ? fallback(args, raw) : fromRust(await task.ask(change?.(args)))))
    const result = await (listener() ?? next)(...args, next)
    if (result === undefined && name !== 'agent/request-error') throw new TypeError(`${origin} returned nothing; return next() to pass on`)
    return toRust(result, args)
  }
}

/**
 * @param {Context} ctx
 * @param {string | symbol} name
 * @param {Listener} given
 * @param {ListenOptions} options
 */
export function listen(ctx, name, given, { prepend, global }) {
  if (typeof name !== 'string') return undefined
  // A call from Rust may already be queued when the listener is removed.
  /** @type {Listener | undefined} */
  let listener = given
  const [scope, origin] = [global ? hostOf(ctx) : scopeOf(ctx), originOf(ctx, `the ${name} listener`)]
  /** @param {Callback} run */
  const hook = run => hold('hooks.listen', { scope, event: name, prepend, listener: callback(origin, run) })
  const subscribe = () => hold('broadcast.subscribe', { scope, event: name, listener: callback(origin, args => listener?.(...args)) })
  /** @type {(() => void) | undefined} */
  let remove
  if (Object.hasOwn(WATERFALLS, name)) {
    remove = hook(waterfallHook(name, origin, () => listener))
  } else if (Object.hasOwn(SERIAL, name)) {
    remove = hook(async (raw, task) => void (await listener?.(withSignal(SERIAL[name](raw, agentOf(task.agent)), task))))
  } else if (SUBAGENT_EVENTS.includes(name)) {
    // A workflow's children may have no parent agent, so their events are broadcast.
    const removers = [subscribe(), hook(raw => void (async () => listener?.(raw))().catch(error => report(error, `${origin} failed`)))]
    remove = () => removers.forEach(each => each())
  } else if (WORKFLOW_EVENTS.includes(name)) {
    remove = subscribe()
  } else if (name === 'session/event') {
    remove = hold('chunks.follow', { scope, listener: callback(origin, native.load('qdsh:dsh/session-events.js').follower(origin, () => listener)) })
  } else if (FILE_EVENTS.includes(name)) {
    remove = hook(native.load('qdsh:dsh/system/file-events.js').hook(name, () => listener))
  } else if (Object.hasOwn(NOTICES, name)) {
    const [topic, argsOf] = NOTICES[name]
    const observe = callback(origin, ([raw, eventCount], task) => {
      const agent = agentOf(task.agent)
      return Session.asOf(agent.session, eventCount, () => {
        const args = argsOf(raw, agent)
        return args && listener?.(...args)
      })
    })
    remove = hold('notices.observe', { scope, topic, listener: observe })
  }
  return () => {
    listener = undefined
    remove?.()
  }
}

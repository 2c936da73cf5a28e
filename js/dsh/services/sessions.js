// The `sessions` service: the sessions of live agents, and those that plugins have made.
import { call } from '../../host/methods.js'
import { SessionForkError } from '../../packages/dsh-session.js'
import { notify } from '../notify.js'
import { scopeOf } from '../registration.js'
import { Session, seedToRust } from '../session.js'
import { headerFromRust } from '../stored/logs.js'
import { PluginSession } from '../stored/plugin-session.js'
import { stubMembers } from '../stubs.js'
import Agents from './agents.js'

/** @import { SessionEvent } from '../session.js' */

/** @type {Map<string, PluginSession>} */
const made = new Map()

/** @type {(events: readonly SessionEvent[], boundary?: number) => number} How many events a fork keeps. */
function keptCount(events, boundary) {
  if (boundary !== undefined && !(Number.isInteger(boundary) && boundary >= 0 && boundary < events.length)) {
    throw new SessionForkError(`the session has no event ${boundary} to fork at`, 'INVALID_BOUNDARY')
  }
  const kept = events.slice(0, boundary === undefined ? undefined : boundary + 1)
  if (kept.findLast(({ type }) => type === 'turn/start' || type === 'turn/end')?.type === 'turn/start') {
    throw new SessionForkError('a fork cannot end inside a turn; give the seq of a turn/end event as its boundary', 'OPEN_TURN')
  }
  return kept.length
}

export default class Sessions {
  #ctx
  #agents

  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
    this.#agents = new Agents(ctx)
  }

  /** @param {string} id */
  get(id) {
    return this.#agents.get(id)?.session ?? made.get(id)
  }

  list() {
    const live = this.#agents.list().map(agent => agent.session)
    return [...live, ...[...made.values()].filter(({ id }) => !live.some(session => session.id === id))]
  }

  /** @param {Session} session */
  async flush(session) {
    if (session instanceof PluginSession) PluginSession.close(session)
    else Session.flush(session)
    return true
  }

  /**
   * @param {string} [id]
   * @param {{ seed?: SessionEvent[], meta?: Record<string, any> }} [options]
   */
  create(id, { seed = [], meta: { cwd, agentPreset, createdAt, parentSession } = {} } = {}) {
    const params = { scope: scopeOf(this.#ctx), id, cwd, agentPreset, createdAt, parentSession, seed: seedToRust(seed) }
    return this.#enter(call('stored.create', params), params.seed.length)
  }

  /**
   * @param {Session | string} source
   * @param {number} [boundary] The `seq` of the last event to keep.
   * @param {string} [id]
   */
  fork(source, boundary, id) {
    const sourceId = typeof source === 'string' ? source : source.id
    const session = this.get(sourceId)
    if (!session) throw new SessionForkError(`there is no live session "${sourceId}"`, 'SESSION_NOT_FOUND')
    if (session instanceof PluginSession) PluginSession.close(session)
    const count = keptCount(session.events, boundary)
    return this.#enter(call('stored.fork', [sourceId, count, id]), count)
  }

  /** @type {(created: [held: number, header: any], seedLength: number) => PluginSession} */
  #enter([held, header], seedLength) {
    const { root } = this.#ctx
    const session = new PluginSession(root, held, { ...headerFromRust(header), seedLength })
    this.#ctx.effect(() => {
      made.set(session.id, session)
      return () => {
        made.delete(session.id)
        notify(root, 'session/disposed', session)
        PluginSession.release(session)
      }
    })
    notify(root, 'session/created', session)
    return session
  }
}

stubMembers(Sessions, 'sessions', 'announce enter prepare')

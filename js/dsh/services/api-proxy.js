// The `apiProxy` service: the calls that dsh 0.1's page makes, for plugins that drive sessions from elsewhere.
import { messageOf } from '../../host/errors.js'
import { refuse } from '../../host/unsupported.js'
import * as catalog from '../api/catalog.js'
import { ApiError } from '../api/errors.js'
import { sessions } from '../api/sessions.js'
import { hostFrames, respond, sessionFrames } from '../api/streams.js'
import { rpcFailure } from '../web/rpc.js'

/** @import { Context } from '../../cordis/context.js' */

/** @type {Record<string, [methods: catalog.Group, missing: string]>} */
const GROUPS = {
  agentPresets: [catalog.agentPresets, 'copy openDocument read remove select'],
  credentials: [catalog.credentials, ''],
  downloads: [{}, 'sessionLog'],
  goals: [{}, 'clear complete create edit pause resume'],
  host: [catalog.host, 'openPath pickDirectory'],
  llm: [catalog.llm, 'discoverModels providers'],
  sessions: [sessions, 'attachment updateQueue'],
  settings: [catalog.settings, 'openDocument'],
  skills: [{}, 'list'],
  subagents: [{}, 'history interrupt list prompt'],
  workspace: [catalog.workspace, 'archiveSession delete insertBefore insertSessionBefore rename'],
}

/** @type {(ctx: Context, method: catalog.Group[string]) => (request: { rpcId: string, payload?: object }, signal?: AbortSignal) => Promise<object>} */
const serve = (ctx, method) => async ({ rpcId, payload = {} }, signal) => {
  try {
    return { rpcId, result: { ok: true, value: await method(ctx, payload, { rpcId, signal }) } }
  } catch (error) {
    return { rpcId, result: error instanceof ApiError ? rpcFailure(error.code, error.message, error.details) : rpcFailure('internal', messageOf(error)) }
  }
}

export default class ApiProxy {
  /** @param {Context} ctx */
  constructor(ctx) {
    for (const [group, [methods, missing]] of Object.entries(GROUPS)) {
      const refusals = missing.split(' ').filter(Boolean).map(name => [name, () => refuse(`apiProxy.${group}.${name}`)])
      const served = Object.entries({ ...methods, ...Object.fromEntries(refusals) }).map(([name, method]) => [name, serve(ctx, method)])
      Reflect.set(this, group, Object.fromEntries(served))
    }
    /** @type {Record<string, (request: unknown, signal?: AbortSignal) => AsyncIterable<object>>} */
    this.events = { mux: (_, signal) => sessionFrames(ctx, signal), host: (_, signal) => hostFrames(ctx, signal) }
  }

  /** @param {{ rpcId: string, result?: object }} message */
  async respond(message) {
    return respond(message)
  }
}

// The `terminals` service.
import { call, hold, request } from '../../host/methods.js'
import { TerminalError } from '../../packages/dsh-terminal.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOf, lookupScope } from '../callers.js'
import { originOf, register, scopeOf } from '../registration.js'
import { pluginSessions, spawner } from '../terminal-backends.js'

/** @typedef {{ text: string, submit: boolean, signal?: AbortSignal }} SendRequest */

const CODES = new Set(['DUPLICATE_BACKEND', 'DUPLICATE_NAME', 'FOREIGN_SESSION', 'NO_BACKEND', 'NO_SESSION', 'SEND_ACTIVE'])

/** @type {(error: any) => never} */
const rethrow = error => {
  throw CODES.has(error?.code) ? new TerminalError(error.message, error.code) : error
}

/**
 * @template T
 * @param {() => T} work
 */
function withTerminalErrors(work) {
  try {
    return work()
  } catch (error) {
    return rethrow(error)
  }
}

/** @type {(method: string, params: unknown) => any} */
const ask = (method, params) => withTerminalErrors(() => call(`terminals.${method}`, params))

/** @type {WeakMap<object, number>} How many terminals plugins are opening for each agent. */
const opening = new WeakMap()

/** @param {unknown} owner */
function liveHandle(owner) {
  try {
    return handleOf(owner, 'terminals')
  } catch {
    throw new TerminalError("a terminal's owner must be a live agent", 'OWNER_NOT_LIVE')
  }
}

/**
 * A send to a session of Rust's.
 * @param {[number, string]} address
 * @param {SendRequest} asked
 */
function nativeSend(address, { text, submit, signal }) {
  const handle = ask('send', [address, { text, submit: Boolean(submit) }])
  /** @type {{ delta: string, truncated: boolean } | undefined} What is left to read once it has returned. */
  let rest
  const cancel = () => !rest && ask('cancel', handle)
  signal?.addEventListener('abort', cancel)
  const done = request('terminals.done', handle).finally(() => {
    rest = ask('readOutput', handle)
    signal?.removeEventListener('abort', cancel)
    call('drop', handle)
  })
  function readOutput() {
    const read = rest ?? ask('readOutput', handle)
    rest &&= { delta: '', truncated: false }
    return read
  }
  // The caller may only poll, and a failure must not then count as unhandled.
  done.catch(() => {})
  return { done, cancel, readOutput }
}

export default class Terminals extends BuiltInService {
  /** @param {{ type: string, spawn(spec: object): unknown }} backend */
  registerBackend(backend) {
    const type = backend?.type
    if (!type || typeof type !== 'string' || typeof backend.spawn !== 'function') throw new TypeError('terminals.registerBackend() takes a type and a spawn function')
    const spawn = spawner(originOf(this.ctx, `the terminal back end "${type}"`), backend)
    return withTerminalErrors(() => register(this.ctx, 'terminals.registerBackend', { type, spawn }))
  }

  listBackends() {
    return ask('types', lookupScope(this.ctx))
  }

  /** @type {(owner: object, asked: { type: string, name?: string, cwd?: string }, signal?: AbortSignal) => Promise<unknown>} */
  async spawn(owner, { type, name, cwd }, signal) {
    const params = { scope: scopeOf(this.ctx), owner: liveHandle(owner), type, name, cwd }
    const count = (/** @type {number} */ change) => opening.set(owner, (opening.get(owner) ?? 0) + change)
    count(1)
    return request('terminals.spawn', params, signal)
      .catch(rethrow)
      .finally(() => count(-1))
  }

  /** @param {object} owner */
  hasOwnerActivity(owner) {
    return Boolean(opening.get(owner)) || this.list(owner).length > 0
  }

  /** @type {(owner: unknown, id: string, asked: SendRequest) => unknown} */
  startSend(owner, id, asked) {
    asked.signal?.throwIfAborted()
    /** @type {[number, string]} */
    const address = [liveHandle(owner), id]
    if (!pluginSessions.has(id)) return nativeSend(address, asked)
    const release = withTerminalErrors(() => hold('terminals.reserve', address))
    try {
      const operation = pluginSessions.get(id).startSend(asked)
      operation.done.then(release, release)
      return operation
    } catch (error) {
      release()
      throw error
    }
  }

  /** @type {(owner: unknown, id: string, page?: { offset?: number, count?: number }) => unknown} */
  read(owner, id, page = {}) {
    const address = [liveHandle(owner), id]
    if (!pluginSessions.has(id)) return ask('read', [address, page])
    ask('check', address)
    return pluginSessions.get(id).read(page)
  }

  /** @type {(owner: unknown, id: string, name: string) => Promise<unknown>} */
  async signal(owner, id, name) {
    return request('terminals.signal', [[liveHandle(owner), id], name]).catch(rethrow)
  }

  /** @type {(owner: unknown, id: string, reason?: string) => Promise<boolean>} */
  async kill(owner, id, reason = 'model request') {
    return request('terminals.kill', [[liveHandle(owner), id], reason]).catch(rethrow)
  }

  /**
   * An agent that has ended has none, which a plugin's own clean-up relies on.
   * @param {unknown} owner
   * @returns {{ sessionId: string, status: unknown }[]}
   */
  list(owner) {
    let listed
    try {
      listed = call('terminals.list', liveHandle(owner))
    } catch {
      return []
    }
    return listed.map((/** @type {any} */ each) => ({ ...each, status: pluginSessions.get(each.sessionId)?.status() ?? each.status }))
  }
}

// Lets Rust open and drive the sessions of a terminal back end that a plugin has registered.
import { callback } from '../host/callbacks.js'
import { agentOf } from './agent.js'

/** @import { Task } from '../host/callbacks.js' */

/** @type {Map<string, any>} The sessions of plugins' back ends, by id. The service calls them directly where it must not wait. */
export const pluginSessions = new Map()

/**
 * @param {any} session
 * @param {string} id
 * @returns {Record<string, (argument: any, task: Task) => unknown>}
 */
function methodsOf(session, id) {
  /** @type {Promise<unknown> | undefined} */
  let closing
  return {
    status() {},
    send(input, task) {
      const operation = session.startSend(input)
      task.whenAbandoned(() => operation.cancel())
      return operation.done
    },
    read: request => session.read(request),
    signal: async name => (await session.signal(name)).targetPgid,
    async close(reason) {
      try {
        await (closing ??= session.close(reason))
      } catch (error) {
        closing = undefined
        throw error
      }
      pluginSessions.delete(id)
    },
  }
}

/**
 * The function through which Rust opens a session.
 * @param {string} origin
 * @param {{ type: string, spawn(spec: object): any }} backend
 */
export function spawner(origin, backend) {
  return callback(origin, async ({ sessionId, name, cwd }, { agent, signal }) => {
    const session = await backend.spawn({ sessionId, owner: agentOf(agent), type: backend.type, ...(name && { name }), cwd, signal })
    try {
      signal.throwIfAborted()
      const [methods, status] = [methodsOf(session, sessionId), session.status()]
      const invoke = callback(origin, async ([method, argument], task) => [(await methods[method](argument, task)) ?? null, session.status()])
      pluginSessions.set(sessionId, session)
      return { pid: session.pid, motd: session.motd ?? '', status, invoke }
    } catch (error) {
      await session?.close?.('it was not kept')
      throw error
    }
  })
}

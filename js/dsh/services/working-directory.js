// The `workingDirectory` service. `src/plugin/bridge/system/directory.rs` is the other end.
import { call } from '../../host/methods.js'
import fs from '../../node/fs.js'
import { BuiltInService } from '../built-in-service.js'
import { callerOf } from '../system/caller.js'

/** @import { Agent } from '../agent.js' */

export default class WorkingDirectory extends BuiltInService {
  get defaultDirectory() {
    return call('sandboxPolicy.resolve', callerOf(this.ctx)).workspaceRoot
  }

  /** @param {Agent['session']} session */
  get(session) {
    return call('workingDirectory.get', session.id) ?? session.header.cwd
  }

  /** @type {(agent: Agent, signal?: AbortSignal) => Promise<string>} */
  async ensure(agent, signal) {
    signal?.throwIfAborted()
    const directory = this.get(agent.session)
    if (!fs.existsSync(`${directory}/.`)) throw new Error(`the working directory ${directory} is gone`)
    return directory
  }

  /** @type {(agent: Agent, path: string, signal?: AbortSignal) => Promise<string>} */
  async set(agent, path, signal) {
    signal?.throwIfAborted()
    if (path === '') throw new TypeError('workingDirectory.set: the path is empty')
    return call('workingDirectory.set', [agent.session.id, path])
  }
}

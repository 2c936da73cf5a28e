// The `workingDirectory` service. A session's directory cannot change, because the sandbox rules are built from it.
import { call } from '../../host/methods.js'
import fs from '../../node/fs.js'
import paths from '../../node/path.js'
import { callerOf } from '../system/caller.js'

/** @import { Agent } from '../agent.js' */

export default class WorkingDirectory {
  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  get defaultDirectory() {
    return call('sandboxPolicy.resolve', callerOf(this.ctx)).workspaceRoot
  }

  /** @param {Agent['session']} session */
  get(session) {
    return session.header.cwd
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
    const directory = await this.ensure(agent, signal)
    if (paths.resolve(directory, path) === directory) return directory
    const reason = 'the sandbox is drawn around the directory of a session; give each command a `workdir`'
    throw Object.assign(new Error(`workingDirectory.set is not supported by qdsh: ${reason}`), { code: 'ERR_NOT_SUPPORTED' })
  }
}

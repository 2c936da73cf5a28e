// The `sandboxPolicy` service.
import { call } from '../../host/methods.js'
import { effectiveSandboxMode } from '../../packages/dsh-sandbox-policy.js'
import { BuiltInService } from '../built-in-service.js'
import { callerOf } from '../system/caller.js'

/** @import { Session } from '../session.js' */

export default class SandboxPolicy extends BuiltInService {
  get defaultMode() {
    return this.resolve().mode
  }

  get workspaceRoot() {
    return this.resolve().workspaceRoot
  }

  /**
   * @param {{ session?: Session, mode?: string }} request `session` defaults to the current agent's.
   * @returns {{ mode: string, workspaceRoot: string, sessionId?: string }}
   */
  resolve({ session, mode } = {}) {
    return call('sandboxPolicy.resolve', callerOf(this.ctx, { mode, sessionId: session?.id, workspaceRoot: session?.header.cwd }))
  }

  /** @param {Session} session */
  overrideOf(session) {
    return effectiveSandboxMode(session.events)
  }
}

// Who asks for a file or a command. `src/plugin/bridge/system/sandbox.rs` is the other end.
import { current } from '../../host/port.js'
import { scopeOf } from '../registration.js'

/** @typedef {{ mode?: string, workspaceRoot?: string, sessionId?: string }} Policy */

/**
 * @param {import('../../cordis/context.js').Context} ctx
 * @param {Policy} [policy] What it leaves out comes from the agent.
 */
export const callerOf = (ctx, policy) => ({ scope: scopeOf(ctx), agent: current.agent, policy: policy ?? {} })

// Identifies the caller of a file or command operation. `src/plugin/bridge/system/sandbox.rs` is the other end.
import { current } from '../../host/port.js'
import { scopeOf } from '../registration.js'

/** @typedef {{ mode?: string, workspaceRoot?: string, sessionId?: string }} Policy */

/**
 * @param {import('../../cordis/context.js').Context} ctx
 * @param {Policy} [policy] Missing fields default to the agent's.
 */
export const callerOf = (ctx, policy) => ({ scope: scopeOf(ctx), agent: current.agent, policy: policy ?? {} })

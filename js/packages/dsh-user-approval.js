// `@deepseek-ai/dsh-user-approval`, as plugins import it.
import { handleOf } from '../dsh/callers.js'
import { call } from '../host/methods.js'
import { latest } from './internal/values.js'

export { brand as ApprovalRequestId } from './internal/values.js'

export const APPROVAL_POLICIES = Object.freeze(['ask', 'never'])

/** The policy that a session was last switched to, if it ever was. @param {any[]} events */
export const effectiveApprovalPolicy = events => latest(events, 'approval/policy')?.data.policy

/** @type {(session: unknown, policy: string) => void} */
export const setApprovalPolicy = (session, policy) => void call('approval.setPolicy', [handleOf(session, 'setApprovalPolicy'), policy])

// `@deepseek-ai/dsh-sandbox-policy`, as plugins import it.
import { call } from '../host/methods.js'
import { latest } from './internal/values.js'

/** Narrowest first. */
export const SANDBOX_MODES = Object.freeze(['read-only', 'workspace-write', 'danger-full-access'])

/** The mode that a session was last switched to, if it ever was. @param {readonly any[]} events */
export const effectiveSandboxMode = events => latest(events, 'sandbox/mode')?.data.mode

/** @type {(session: { id: string }, mode: string) => void} */
export const setSandboxMode = (session, mode) => void call('sandboxPolicy.setMode', [session.id, mode])

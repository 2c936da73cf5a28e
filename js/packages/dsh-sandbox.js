// `@deepseek-ai/dsh-sandbox`, as plugins import it.
import { call } from '../host/methods.js'
import fs from '../node/fs.js'
import { SANDBOX_MODES } from './dsh-sandbox-policy.js'
import { HarnessError } from './internal/errors.js'
import { providerOf } from './internal/service.js'

export class SandboxProvider extends providerOf('sandbox') {}
export default SandboxProvider

export const SANDBOX_UNAVAILABLE = 'SANDBOX_UNAVAILABLE'

export class SandboxUnavailableError extends HarnessError {
  /** @param {string} [mode] @param {string} [detail] */
  constructor(mode = 'a confined', detail = 'this machine has no sandbox') {
    super(`cannot run a command in ${mode} mode: ${detail}`, SANDBOX_UNAVAILABLE)
  }
}

export const ESCALATION_TARGETS = SANDBOX_MODES.slice(1)
export const WIDER_MODES = Object.fromEntries(SANDBOX_MODES.slice(0, -1).map((mode, at) => [mode, SANDBOX_MODES.slice(at + 1)]))

/** @param {string} mode */
export const sandboxDenialMarker = mode => `[sandbox: file access denied under ${mode} mode]`

/** @param {string} subject */
export const escalationHintMarker = subject =>
  `[sandbox: escalation available — repeat this ${subject} once with sandbox_permissions and a justification, and the user is asked]`

/** @param {string} subject */
export const sandboxPermissionsDescription = subject => `Only to retry a ${subject} after a sandbox denial: the narrowest mode that will do.`

/** @type {(mode?: string, justification?: string) => void} */
export function validateEscalationArgs(mode, justification) {
  if (mode === undefined && justification !== undefined) throw new Error('a justification goes only with sandbox_permissions')
  if (mode !== undefined && !justification?.trim()) throw new Error('sandbox_permissions needs a justification')
}

/**
 * Asks the user for a wider mode for one call, and returns that mode. Throws unless the user approves.
 * @param {{ requestedMode: string, effectiveMode: string, justification: string, subject: string }} request
 * @param {{ approver?: { request(question: object): Promise<string> }, agent?: object, callId: string, toolName: string, signal?: AbortSignal }} approval
 */
export async function approveEscalation({ requestedMode: mode, effectiveMode, justification, subject }, { approver, ...asker }) {
  if (!WIDER_MODES[effectiveMode]?.includes(mode)) throw new Error(`${mode} mode is not wider than ${effectiveMode} mode`)
  const outcome = asker.agent && (await approver?.request({ ...asker, reason: `${mode} mode: ${justification}` }))
  if (outcome === 'allowed-once') return mode
  const why = outcome === 'rejected' ? 'the user refused' : outcome === 'cancelled' ? 'the question was dismissed' : 'nobody can be asked'
  throw new Error(`this ${subject} needs approval for ${mode} mode, and ${why}`)
}

/** @param {string} path Returned unchanged if it does not exist. */
export const canonicalPath = path => (fs.existsSync(path) ? fs.realpathSync(path) : path)

/** @param {{ mode: string, workspaceRoot: string, sessionId?: string }} policy */
export function writableRoots({ mode, workspaceRoot, sessionId }) {
  if (mode !== 'workspace-write') return []
  return [workspaceRoot, call('sandbox.temp', sessionId ?? '')].filter(Boolean).map(canonicalPath)
}

/** @type {(exitCode: number | null, stderr: string, signatures: readonly string[]) => boolean} */
export const matchesSignature = (exitCode, stderr, signatures) =>
  Boolean(exitCode) && signatures.some(signature => stderr.toLowerCase().includes(signature.toLowerCase()))

/**
 * Finds a line of stderr which shows that the sandbox wrapper failed, and not the command inside it.
 * @param {number | null} exitCode
 * @param {string} stderr
 * @param {readonly { allowedExitCodes?: readonly number[], fatalSignatures: readonly string[] }[]} rules
 */
export function classifyRunnerFailure(exitCode, stderr, rules) {
  const signatures = rules.filter(rule => rule.allowedExitCodes?.includes(exitCode ?? 0) ?? true).flatMap(rule => rule.fatalSignatures)
  const detail = stderr.split(/\r?\n/).find(line => matchesSignature(exitCode, line, signatures))
  return detail === undefined ? undefined : { detail }
}

/** @type {(error: any, program?: string) => boolean} Whether the wrapper itself could not be started. */
export const isRunnerSpawnFailure = (error, program) =>
  program !== undefined && ['ENOENT', 'EACCES'].includes(error?.code) && (error.path === program || `${error.message}`.includes(program))

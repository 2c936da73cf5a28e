// `@deepseek-ai/dsh-subprocess`, as plugins import it.
import { call } from '../host/methods.js'
import process from '../node/process.js'
import { providerOf } from './internal/service.js'

export const DSH_ENV_PREFIX = 'DSH_'
export const SENSITIVE_ENV_PATTERN = /KEY|PASSWORD|SECRET|TOKEN/i

export class SubprocessRuntime extends providerOf('subprocess') {}
export default SubprocessRuntime

export class SubprocessExecutableNotFoundError extends Error {
  name = 'SubprocessExecutableNotFoundError'
}

/** `process.env` without API keys and without the harness's own variables. */
export const scrubbedParentEnv = () => call('subprocess.scrub', { ...process.env })

// `@deepseek-ai/dsh-shell`, as plugins import it.
import { providerOf } from './internal/service.js'

export { DSH_ENV_PREFIX } from './dsh-subprocess.js'
export const SHELL_SETTINGS_NAMESPACE = 'shell'

export class ShellExecutor extends providerOf('shell') {}
export default ShellExecutor

/**
 * Splits a command's result into its output and the trailing exit status marker.
 * @param {string} text
 */
export function parseExitStatus(text) {
  const [marker = '', code = 0, signal] = /\n\[(?:exit code: (\d+)|killed by signal: ([^\]\n]+))\]$/.exec(text) ?? []
  return { body: text.slice(0, text.length - marker.length), ...(signal ? { signal } : { exitCode: Number(code) }) }
}

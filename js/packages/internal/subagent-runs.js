// Helpers for a subagent provider whose children are other programs.
import fs from '../../node/fs.js'
import { paths } from '../../node/internal/path.js'
import { defined } from './values.js'

export const NO_START_CAPABILITIES = Object.freeze({ outputSchema: false, depthLimit: false, toolFilter: false, persona: false })

const MAX_DIAGNOSTIC_CHARS = 4096

/** @type {(owner: string, name: string, value: number) => void} */
export function assertPositiveFinite(owner, name, value) {
  if (!(Number.isFinite(value) && value > 0)) throw new RangeError(`${owner}: ${name} must be a number above 0`)
}

/** @type {(owner: string, name: string, path: string) => string} */
export function assertUsableCwd(owner, name, path) {
  if (paths.isAbsolute(path) && fs.existsSync(path) && fs.statSync(path)?.isDirectory()) return path
  throw new Error(`${owner}: ${name} must be the absolute path of a folder, and not '${path}'`)
}

/** @type {(owner: string, cwd?: string) => string | undefined} */
export const validateConfiguredCwd = (owner, cwd) => (cwd === undefined ? cwd : assertUsableCwd(owner, 'cwd', cwd && paths.resolve(cwd)))

/** @type {(owner: string, configured?: string, inherited?: string) => string} */
export const resolveChildCwd = (owner, configured, inherited = '') => configured ?? assertUsableCwd(owner, "the parent's cwd", inherited)

/** Runs a child, and turns cancellation and failure into results. @param {Record<string, any>} run */
export async function settleRunResult(run) {
  try {
    const result = await run.attempt()
    if (!run.cancelled()) return result
  } catch (error) {
    if (!run.cancelled()) {
      // A failing observer must not hide the result.
      await new Promise(resolve => resolve(run.onError?.(error instanceof Error ? error : new Error(String(error)), 'error'))).catch(() => {})
      return defined({ output: run.collectOutput(), diagnostic: run.collectDiagnostic?.()?.slice(0, MAX_DIAGNOSTIC_CHARS), stopReason: 'error' })
    }
  } finally {
    run.signal.removeEventListener('abort', run.onAbort)
  }
  return { output: run.collectOutput(), stopReason: 'aborted' }
}

/** What a provider's `start` returns. @param {Record<string, any>} run */
export function subprocessRunHandle(run) {
  /** @type {Promise<void> | undefined} */
  let ending
  async function end() {
    run.signal.removeEventListener('abort', run.onAbort)
    run.requestCancel()
    await run.teardown()
  }
  return { id: run.id, localAgent: undefined, result: run.result, dispose: () => (ending ??= end()) }
}

/** Waits for a child and disposes of it. The outcome is a job's. @param {{ result: Promise<any>, dispose(): unknown }} run */
export async function settleRun(run) {
  try {
    const { stopReason, output, diagnostic } = await run.result.finally(() => run.dispose())
    if (stopReason === 'aborted') return { status: 'killed' }
    if (stopReason !== 'completed') return { status: 'failed', detail: diagnostic ? `${stopReason}: ${diagnostic}` : stopReason }
    return { status: 'completed', output: output.map((/** @type {any} */ block) => (block.type === 'text' ? block.text : '')).join('') }
  } catch (error) {
    return { status: 'failed', detail: String(error) }
  }
}

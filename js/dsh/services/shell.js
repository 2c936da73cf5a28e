// The `shell` service: `run` and `start` as in dsh 0.1, `execute` as in 0.2.
import { call } from '../../host/methods.js'
import { WINDOWS } from '../../node/process.js'
import { clampTimeout, deadline, timeoutOf } from '../../packages/dsh-timeout.js'
import { BuiltInService } from '../built-in-service.js'
import { scopeOf } from '../registration.js'
import { callerOf } from '../system/caller.js'
import { start } from '../system/process.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Collected } from '../system/collected.js' */

const SPILL_BYTES = 64 << 20

/** @param {Collected} output */
function finalOutput(output) {
  const { text, lossy, spillPath } = output.readFrom(0)
  return { text, truncated: lossy, ...(spillPath && { spillPath }) }
}

/** A command that has been started. */
class Execution {
  /** @type {'running' | 'completed' | 'killed'} */
  status = 'running'
  /** @type {number | null} */
  exitCode = null
  /** @type {string | null} */
  signal = null
  #terminate
  #result
  #offsets = { stdout: 0, stderr: 0 }
  /** Why the command could not run. Cleared once `readOutput` has returned it. */
  #failure = ''

  /**
   * @param {Context} ctx
   * @param {any} spec
   */
  constructor(ctx, spec) {
    const { maxOutputBytes, graceMs } = call('shell.limits', scopeOf(ctx))
    const argv = call('shell.argv', [scopeOf(ctx), spec.command])
    const { signal, [Symbol.dispose]: disarm } = deadline(spec.signal, spec.onExpiry === 'none' ? 0 : spec.timeoutMs, 'BASH_TIMEOUT')
    const [stdout, stderr] = [spec.stdoutMaxBytes, maxOutputBytes].map(maxBytes => ({ maxBytes, spill: { maxBytes: SPILL_BYTES } }))
    const stdio = { stdin: spec.stdin === undefined ? undefined : { data: spec.stdin }, stdout, stderr }
    const process = { argv, cwd: spec.workdir, stdio, graceMs, signal, env: { ...spec.env, ...spec.dshEnv } }
    const { mode, handle } = start(ctx, process, spec.sandboxPolicy ?? {})
    const isConfined = mode !== 'danger-full-access'
    this.sandbox = { mode, denied: false, ...(isConfined && { enforcement: WINDOWS ? 'partial' : 'full' }) }
    this.observed = /** @type {{ stdout: Collected, stderr: Collected }} */ (handle.collected)
    this.#terminate = handle.terminate
    this.#result = handle.done.finally(disarm).then(outcome => {
      const [stdout, stderr] = [this.observed.stdout, this.observed.stderr].map(finalOutput)
      const timedOut = timeoutOf(signal, 'BASH_TIMEOUT') !== undefined
      Object.assign(this, outcome)
      if (this.status === 'running') this.status = signal.aborted || outcome.signal ? 'killed' : 'completed'
      this.sandbox.denied = isConfined && outcome.exitCode !== 0 && call('sandbox.looksDenied', stderr.text)
      return { ...outcome, timedOut, aborted: signal.aborted && !timedOut, timeoutMs: spec.timeoutMs, stdout, stderr, sandbox: this.sandbox }
    })
    this.done = this.#result.then(
      () => {},
      error => void ([this.status, this.#failure] = ['killed', `cannot run the command: ${error.message}`]),
    )
  }

  result() {
    return this.#result
  }

  /** The output since the last call. */
  readOutput() {
    const [out, err] = [this.observed.stdout.readFrom(this.#offsets.stdout), this.observed.stderr.readFrom(this.#offsets.stderr)]
    const errors = err.text + this.#failure
    ;[this.#offsets, this.#failure] = [{ stdout: out.nextOffset, stderr: err.nextOffset }, '']
    return {
      delta: errors ? `${out.text.replace(/(?<=[^\n])$/, '\n')}[stderr]\n${errors}` : out.text,
      lossy: out.lossy || err.lossy,
      ...(out.spillPath && { stdoutSpillPath: out.spillPath }),
      ...(err.spillPath && { stderrSpillPath: err.spillPath }),
    }
  }

  kill() {
    if (this.status !== 'running') return false
    this.status = 'killed'
    this.#terminate()
    return true
  }
}

export default class Shell extends BuiltInService {
  get sandboxMode() {
    return call('sandboxPolicy.resolve', callerOf(this.ctx)).mode
  }

  /** @param {any} request */
  resolve(request) {
    if (typeof request?.command !== 'string') throw new TypeError('shell.resolve() takes { command }')
    const limits = call('shell.limits', scopeOf(this.ctx))
    const sandboxPolicy = call('sandboxPolicy.resolve', callerOf(this.ctx, request.sandboxPolicy))
    return {
      ...request,
      workdir: request.workdir ?? sandboxPolicy.workspaceRoot,
      timeoutMs: clampTimeout(request.timeoutMs, limits.timeoutMs, limits.maxTimeoutMs),
      onExpiry: request.onExpiry ?? 'kill',
      stdoutMaxBytes: request.stdoutMaxBytes ?? limits.maxOutputBytes,
      sandboxPolicy,
    }
  }

  /** @param {object} spec */
  async execute(spec) {
    return new Execution(this.ctx, this.resolve(spec))
  }

  /** @param {object} spec */
  async run(spec) {
    return new Execution(this.ctx, this.resolve(spec)).result()
  }

  /** @param {object} spec No timeout applies. */
  start(spec) {
    return new Execution(this.ctx, this.resolve({ ...spec, onExpiry: 'none' }))
  }
}

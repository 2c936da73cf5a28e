// The `subprocess` service. Like `node:child_process` it is outside the sandbox, but it removes API keys from the environment.
import { call } from '../../host/methods.js'
import { SubprocessExecutableNotFoundError } from '../../packages/dsh-subprocess.js'
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'
import { callerOf } from '../system/caller.js'
import { envToRust, start } from '../system/process.js'
import { sandboxPolicyFor } from '../system/provided-shell.js'

export default class Subprocess extends BuiltInService {
  /** @type {(command: string, env?: Record<string, string>, signal?: AbortSignal) => Promise<string>} */
  async resolveExecutable(command, env, signal) {
    signal?.throwIfAborted()
    const found = call('subprocess.find', [callerOf(this.ctx), command, envToRust(env)])
    if (!found) throw new SubprocessExecutableNotFoundError(`the program "${command}" was not found`)
    return found
  }

  /** @param {import('../system/process.js').Spec} spec */
  spawn(spec) {
    return start(this.ctx, spec, sandboxPolicyFor(this.ctx)).handle
  }
}

stubMembers(Subprocess, 'subprocess', 'spawnTerminal')

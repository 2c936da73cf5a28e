// The `sandbox` service.
import { call } from '../../host/methods.js'
import { SANDBOX_UNAVAILABLE, SandboxUnavailableError } from '../../packages/dsh-sandbox.js'
import { BuiltInService } from '../built-in-service.js'
import { callerOf } from '../system/caller.js'

export default class Sandbox extends BuiltInService {
  /**
   * A command line that runs `argv` inside the sandbox.
   * @param {readonly string[]} argv
   * @param {import('../system/caller.js').Policy} [policy]
   */
  confine(argv, policy) {
    if (!Array.isArray(argv) || !argv[0]) throw new TypeError('argv must be a list that starts with a program')
    try {
      const wrapper = call('sandbox.confine', callerOf(this.ctx, policy))
      return { ...wrapper, argv: [...wrapper.argv, ...argv] }
    } catch (/** @type {any} */ error) {
      throw error.code === SANDBOX_UNAVAILABLE ? new SandboxUnavailableError(policy?.mode, error.message) : error
    }
  }
}

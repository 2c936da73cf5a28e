// The `approval` service.
import { call, request } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOf, lookupScope } from '../callers.js'

export default class Approval extends BuiltInService {
  get config() {
    return { policy: call('approval.configured', lookupScope(this.ctx)) }
  }

  /** @param {unknown} session Its policy is returned only if it differs from the configured one. */
  overrideOf(session) {
    const policy = call('approval.policy', handleOf(session, 'approval.overrideOf'))
    return policy === this.config.policy ? undefined : policy
  }

  /** @type {(agent: unknown, policy: 'ask' | 'never') => void} */
  setPolicy(agent, policy) {
    call('approval.setPolicy', [handleOf(agent, 'approval.setPolicy'), policy])
  }

  /** @param {{ agent: unknown, toolName: string, callId?: string, reason?: string, signal?: AbortSignal }} asked */
  async request({ agent, toolName, callId = crypto.randomUUID(), reason = '', signal }) {
    try {
      return await request('approval.request', { agent: handleOf(agent, 'approval.request'), toolName, callId, reason }, signal)
    } catch (error) {
      if (signal?.aborted) return 'cancelled'
      throw error
    }
  }
}

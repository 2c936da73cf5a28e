// The `tokenMeter` service.
import { call } from '../../host/methods.js'
import { handleOf } from '../callers.js'
import { messageToRust } from '../messages.js'

export default class TokenMeter {
  /** @param {unknown} session */
  measure(session) {
    /** @type {{ logRevision: number, totalTokens: number, nodes: { seq: number, tokens: number }[] }} */
    const measured = call('tokenMeter.measure', handleOf(session, 'tokenMeter.measure'))
    const surfaceTokens = measured.nodes.reduce((sum, { tokens }) => sum + tokens, 0)
    return { ...measured, surfaceTokens, baseline: { kind: 'estimated', tokens: measured.totalTokens }, surfaceDeltaTokens: 0 }
  }

  /** @param {unknown} message */
  estimateMessage(message) {
    return call('tokenMeter.estimate', messageToRust(message))
  }
}

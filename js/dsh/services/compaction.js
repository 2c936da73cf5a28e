// The `compaction` service.
import { request } from '../../host/methods.js'
import { agentOf } from '../agent.js'
import { handleOf } from '../callers.js'
import { stubMembers } from '../stubs.js'

/**
 * Describes the last summary that `compact` makes, or gives `null` if it makes none.
 * @param {number} handle
 * @param {() => Promise<unknown>} compact
 */
async function resultOf(handle, compact) {
  const { session } = agentOf(handle)
  const from = session.seq
  await compact()
  const events = session.snapshotEvents(from)
  const [start, summary, end] = ['start', 'summary', 'end'].map(part => events.findLast(({ type }) => type === `compaction/${part}`))
  return summary ? { ...summary.data, startSeq: start?.seq, summarySeq: summary.seq, endSeq: end?.seq } : null
}

export default class Compaction {
  /**
   * @param {unknown} agent It must be idle.
   * @param {AbortSignal} [signal]
   */
  async compactNow(agent, signal) {
    const handle = handleOf(agent, 'compaction.compactNow')
    return resultOf(handle, () => request('compaction.compactNow', handle, signal))
  }

  /** @type {(agent: unknown, trigger: 'pressure' | 'context-overflow', signal?: AbortSignal) => Promise<unknown>} */
  async compactIfNeeded(agent, trigger, signal) {
    const handle = handleOf(agent, 'compaction.compactIfNeeded')
    const turn = agentOf(handle).session.events.findLast(({ type }) => type === 'turn/start')?.data.turn ?? 0
    return resultOf(handle, () => request('compaction.compactIfNeeded', [handle, turn, trigger === 'context-overflow'], signal))
  }
}

stubMembers(Compaction, 'compaction', 'compactRegion')

// The `compaction` service.
import { request } from '../../host/methods.js'
import { agentOf } from '../agent.js'
import { handleOf } from '../callers.js'
import { stubMembers } from '../stubs.js'

export default class Compaction {
  /**
   * @param {unknown} agent It must be idle.
   * @param {AbortSignal} [signal]
   */
  async compactNow(agent, signal) {
    const handle = handleOf(agent, 'compaction.compactNow')
    if ((await request('compaction.compactNow', handle, signal)) === 0) return null
    const { events } = agentOf(handle).session
    const [start, summary, end] = ['start', 'summary', 'end'].map(part => events.findLast(({ type }) => type === `compaction/${part}`))
    return { ...summary?.data, startSeq: start?.seq, summarySeq: summary?.seq, endSeq: end?.seq }
  }
}

stubMembers(Compaction, 'compaction', 'compactIfNeeded compactRegion')

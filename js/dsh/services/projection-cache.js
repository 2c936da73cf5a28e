// The `sessionProjectionCache` service. Nothing is cached on disk: a stored session's projections are computed from its log.
import { BuiltInService } from '../built-in-service.js'
import { viewsOf } from './projections.js'

/** @import { Session } from '../session.js' */

export default class SessionProjectionCache extends BuiltInService {
  /** @param {{ id: string }} header Only a live session has an answer that needs no waiting. */
  cachedSnapshot({ id }) {
    const session = this.ctx.get('sessions').get(id)
    return session && this.ctx.get('sessionProjections').snapshot(session)
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<object>} */
  async coldSnapshot(id, signal) {
    const { meta, events } = await this.ctx.get('sessionPersistence').readFrom(id, 0, signal)
    return { asOfSeq: events.length - 1, values: viewsOf(meta, events) }
  }

  /** @param {Session} session */
  async write(session) {
    await this.ctx.get('sessions').flush(session)
  }
}

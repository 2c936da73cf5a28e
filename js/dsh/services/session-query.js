// The `sessionQuery` service: lists, reads and searches live and stored sessions alike. Rust does the work, as it does
// for the session tools, and this file gives the results dsh's shapes.
import { request } from '../../host/methods.js'
import { SessionQueryError } from '../../packages/dsh-session-query.js'
import { BuiltInService } from '../built-in-service.js'
import { scopeOf } from '../registration.js'
import { headerFromRust, readSession, storedEvent } from '../stored/logs.js'
import { titleOf } from '../stored/titles.js'

/** @import { Header, Inspection } from '../stored/logs.js' */
/** @typedef {{ kind: string, values?: unknown[], from?: number, to?: number, text?: string }} Filter */
/** @typedef {{ header: Header, live: boolean, persisted: boolean }} SessionRecord */
/** @typedef {{ query: string, limit?: number, cursor?: string }} Search */

/** @type {(record: SessionRecord) => SessionRecord} */
const recordFromRust = record => ({ ...record, header: headerFromRust(record.header) })

/** @param {[raw: unknown, seq: number][]} events */
const eventsFromRust = events => events.map(([raw, seq]) => storedEvent(raw, seq))

export default class SessionQuery extends BuiltInService {
  /** @type {(method: string, query: object, signal?: AbortSignal) => Promise<any>} */
  async #ask(method, query, signal) {
    // What a plugin has just appended to a session of its own is stored in an earlier microtask.
    await undefined
    const held = this.ctx.get('sessions').list().map((/** @type {{ id: string }} */ { id }) => id)
    try {
      return await request(`query.${method}`, { scope: scopeOf(this.ctx), held, request: query }, signal)
    } catch (/** @type {any} */ error) {
      throw String(error?.code).startsWith('SESSION_QUERY_') ? new SessionQueryError(error.message, error.code) : error
    }
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<Inspection>} */
  async #read(id, signal) {
    const session = await readSession(this.ctx, id, { signal })
    if (!session) throw new SessionQueryError(`there is no session "${id}"`, 'SESSION_QUERY_SESSION_NOT_FOUND')
    return session
  }

  /** @type {(signal?: AbortSignal) => Promise<SessionRecord[]>} Newest first. */
  listSessions(signal) {
    return this.filterSessions([], signal)
  }

  /** @type {(filters?: Filter[], signal?: AbortSignal) => Promise<SessionRecord[]>} */
  async filterSessions(filters, signal) {
    return (await this.#ask('sessions', { filters }, signal)).map(recordFromRust)
  }

  /** @param {string} id */
  async readSession(id) {
    const { meta, events } = await this.#read(id)
    return { session: meta, events: [...events] }
  }

  /** @param {string} sessionId */
  async readSurface(sessionId) {
    const [header, events, capturedThroughSeq] = await this.#ask('surface', { sessionId })
    return { session: headerFromRust(header), capturedThroughSeq, events: eventsFromRust(events) }
  }

  /** @type {(query: { sessionId: string, seq: number, before?: number, after?: number }, signal?: AbortSignal) => Promise<object>} */
  async readEvent(query, signal) {
    const [header, raw] = await this.#ask('window', query, signal)
    const events = eventsFromRust(raw)
    const startSeq = events[0].seq
    return { session: headerFromRust(header), target: events[query.seq - startSeq], events, startSeq, endSeq: startSeq + events.length - 1 }
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<unknown>} */
  async readTitle(id, signal) {
    return (await this.readTitleSnapshot(id, signal)).title
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<{ session: Header, title: unknown }>} */
  async readTitleSnapshot(id, signal) {
    const { meta, events } = await this.#read(id, signal)
    return { session: meta, title: titleOf(id, events) }
  }

  /** @type {(ids: string[], signal?: AbortSignal) => Promise<object[]>} One log is in memory at a time. */
  async readTitleSnapshots(ids, signal) {
    const results = []
    for (const sessionId of new Set(ids)) {
      const [result] = await Promise.allSettled([this.readTitleSnapshot(sessionId, signal)])
      signal?.throwIfAborted()
      results.push({ sessionId, ...result })
    }
    return results
  }

  /** @param {string} sessionId */
  async listEvents(sessionId) {
    return (await this.#ask('records', { sessionId })).map((/** @type {object} */ record) => ({ sessionId, ...record }))
  }

  /** @type {(sessionId: string, filters: Filter[]) => Promise<object[]>} */
  async filterEvents(sessionId, filters) {
    const texts = await this.#ask('texts', { sessionId, filters })
    return texts.map((/** @type {[object, string]} */ [record, text]) => ({ sessionId, ...record, text }))
  }

  /** @type {(sessionId: string, signal?: AbortSignal) => Promise<object>} */
  async traceSession(sessionId, signal) {
    const [own, above, below] = await this.#ask('lineage', { sessionId }, signal)
    const [target, ancestors] = [recordFromRust(own), above.map(recordFromRust)]
    /** @type {object[][]} For each depth, the list that its next session goes in. */
    const lists = [[]]
    for (const [depth, record] of below) {
      lists[depth + 1] = []
      lists[depth].push({ session: recordFromRust(record), descendants: lists[depth + 1] })
    }
    const root = ancestors.at(-1) ?? target
    const origin = root.header.parentSession ? { complete: false, unresolvedParentId: root.header.parentSession } : { complete: true, root }
    return { target, ancestors, descendants: lists[0], ...origin }
  }

  /** @type {(query: { sessionId: string, seq: number }, signal?: AbortSignal) => Promise<object>} */
  async traceEvent(query, signal) {
    const [header, trace] = await this.#ask('traceEvent', query, signal)
    const [replacedBy] = trace.replacementChain
    return { session: headerFromRust(header), ...trace, target: { sessionId: header.id, ...trace.target }, ...(replacedBy && { replacedBy }) }
  }

  /** @type {(search: Search & { sessionId: string, filters?: Filter[] }, exec?: { signal?: AbortSignal }) => Promise<object>} */
  async searchEvents(search, { signal } = {}) {
    const [header, hits, nextCursor] = await this.#ask('searchEvents', search, signal)
    const items = hits.map((/** @type {object} */ hit) => ({ sessionId: header.id, ...hit }))
    return { session: headerFromRust(header), items, ...(nextCursor && { nextCursor }) }
  }

  /** @type {(search: Search & { sessionFilters?: Filter[], eventFilters?: Filter[] }, exec?: { signal?: AbortSignal }) => Promise<object>} */
  async searchSessions(search, { signal } = {}) {
    const [hits, nextCursor] = await this.#ask('searchSessions', search, signal)
    const items = hits.map((/** @type {[SessionRecord, object]} */ [record, hit]) => ({ ...recordFromRust(record), bestMatch: { sessionId: record.header.id, ...hit } }))
    return { items, ...(nextCursor && { nextCursor }) }
  }
}

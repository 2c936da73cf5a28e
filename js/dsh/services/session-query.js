// The `sessionQuery` service: lists, reads and searches live and stored sessions alike.
import { request } from '../../host/methods.js'
import { SessionQueryError } from '../../packages/dsh-session-query.js'
import { foldSurface } from '../../packages/dsh-session.js'
import { headerFromRust, listStored, readSession } from '../stored/logs.js'
import { EVENT_TESTS, SESSION_TESTS, eventDocuments, eventHits, eventRecords, filtered, page, wordsOf } from '../stored/queries.js'
import { titleOf } from '../stored/titles.js'
import { stubMembers } from '../stubs.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Header, Inspection } from '../stored/logs.js' */
/** @import { Filter } from '../stored/queries.js' */
/** @typedef {{ header: Header, live: boolean, persisted: boolean }} SessionRecord */
/** @typedef {{ query: string, limit?: number, cursor?: string }} Search */

/** @param {string} id */
const notFound = id => new SessionQueryError(`there is no session "${id}"`, 'SESSION_QUERY_SESSION_NOT_FOUND')

export default class SessionQuery {
  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<Inspection>} */
  async #read(id, signal) {
    const session = await readSession(this.ctx, id, { signal })
    if (!session) throw notFound(id)
    return session
  }

  /** @type {(signal?: AbortSignal) => Promise<SessionRecord[]>} Newest first. */
  async listSessions(signal) {
    const records = new Map((await listStored(signal)).map(({ header }) => [header.id, { header, live: false, persisted: true }]))
    for (const { id, header } of this.ctx.get('sessions').list()) {
      records.set(id, { header: records.get(id)?.header ?? headerFromRust(header), live: true, persisted: records.has(id) })
    }
    return [...records.values()].sort((a, b) => b.header.createdAt - a.header.createdAt)
  }

  /** @type {(filters?: Filter[], signal?: AbortSignal) => Promise<SessionRecord[]>} */
  async filterSessions(filters, signal) {
    return filtered(await this.listSessions(signal), SESSION_TESTS, filters)
  }

  /** @param {string} id */
  async readSession(id) {
    const { meta, events } = await this.#read(id)
    return { session: meta, events: [...events] }
  }

  /** @param {string} id */
  async readSurface(id) {
    const { meta, events } = await this.#read(id)
    return { session: meta, capturedThroughSeq: events.at(-1)?.seq ?? null, events: foldSurface(events).nodes.map(seq => events[seq]) }
  }

  /** @type {(request: { sessionId: string, seq: number, before?: number, after?: number }, signal?: AbortSignal) => Promise<object>} */
  async readEvent({ sessionId, seq, before = 0, after = 0 }, signal) {
    if (![before, after].every(count => Number.isInteger(count) && count >= 0)) {
      throw new SessionQueryError('before and after must be whole numbers from 0 up', 'SESSION_QUERY_INVALID_WINDOW')
    }
    const { meta, events } = await this.#read(sessionId, signal)
    if (!events[seq]) throw new SessionQueryError(`the session "${sessionId}" has no event ${seq}`, 'SESSION_QUERY_EVENT_NOT_FOUND')
    const [startSeq, endSeq] = [Math.max(0, seq - before), Math.min(events.length - 1, seq + after)]
    return { session: meta, target: events[seq], events: events.slice(startSeq, endSeq + 1), startSeq, endSeq }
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

  /** @param {string} id */
  async listEvents(id) {
    return eventRecords(await this.#read(id))
  }

  /** @type {(id: string, filters: Filter[]) => Promise<object[]>} */
  async filterEvents(id, filters) {
    return filtered(eventDocuments(await this.#read(id)), EVENT_TESTS, filters)
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<object>} */
  async traceSession(id, signal) {
    const records = await this.listSessions(signal)
    // Each record is taken at most once, so that edited logs cannot make a cycle.
    const untaken = new Map(records.map(record => [record.header.id, record]))
    const take = (/** @type {string} */ wanted) => [untaken.get(wanted), untaken.delete(wanted)][0]
    const target = /** @type {SessionRecord | undefined} */ (take(id))
    if (!target) throw notFound(id)
    const line = [target]
    for (let parent; (parent = take(line[line.length - 1].header.parentSession ?? '')); ) line.push(/** @type {SessionRecord} */ (parent))
    /** @type {(parent: string) => object[]} */
    const below = parent => records.filter(({ header }) => header.parentSession === parent && take(header.id)).map(session => ({ session, descendants: below(session.header.id) }))
    const root = line[line.length - 1]
    const origin = root.header.parentSession ? { complete: false, unresolvedParentId: root.header.parentSession } : { complete: true, root }
    return { target, ancestors: line.slice(1), descendants: below(id), ...origin }
  }

  /** @type {(request: Search & { sessionId: string, filters?: Filter[] }, exec?: { signal?: AbortSignal }) => Promise<object>} */
  async searchEvents(search, { signal } = {}) {
    const [words, session] = [wordsOf(search.query), await this.#read(search.sessionId, signal)]
    return { session: session.meta, ...(await page(eventHits(session, words, search.filters), search, hit => hit)) }
  }

  /** @type {(request: Search & { sessionFilters?: Filter[], eventFilters?: Filter[] }, exec?: { signal?: AbortSignal }) => Promise<object>} */
  async searchSessions(search, { signal } = {}) {
    const words = wordsOf(search.query)
    // Rust rules out most logs without parsing them.
    const likely = new Set(await request('stored.search', search.query, signal))
    const candidates = (await this.filterSessions(search.sessionFilters, signal)).filter(({ header, live }) => likely.has(header.id) || (live && header.origin !== 'subagent'))
    return page(candidates, search, async record => {
      const session = await readSession(this.ctx, record.header.id, { signal })
      const [bestMatch] = session ? eventHits(session, words, search.eventFilters) : []
      return bestMatch && { ...record, bestMatch }
    })
  }
}

stubMembers(SessionQuery, 'sessionQuery', 'traceEvent')

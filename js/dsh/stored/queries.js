// The filters, matching and paging of `sessionQuery`.
import { SessionQueryError, extractSessionEventText } from '../../packages/dsh-session-query.js'
import { foldSurface } from '../../packages/dsh-session.js'

/** @import { Inspection } from './logs.js' */
/** @typedef {{ kind: string, values?: unknown[], from?: number, to?: number, text?: string }} Filter */
/** @typedef {Record<string, (item: any, filter: Filter) => boolean>} Tests */

const DEFAULT_PAGE = 20
const SNIPPET_BEFORE = 40
const SNIPPET_LENGTH = 240

/** @type {(value: number, filter: Filter) => boolean} */
const isWithin = (value, { from = -Infinity, to = Infinity }) => value >= from && value <= to
/** @type {(value: unknown, filter: Filter) => boolean} */
const isAmong = (value, { values = [] }) => values.includes(value ?? null)
/** @param {string} text */
const folded = text => text.trim().replace(/\s+/g, ' ').toLowerCase()

/** @type {Tests} */
export const SESSION_TESTS = {
  id: ({ header }, filter) => isAmong(header.id, filter),
  cwd: ({ header }, filter) => isAmong(header.cwd, filter),
  'created-at': ({ header }, filter) => isWithin(header.createdAt, filter),
  parent: ({ header }, filter) => isAmong(header.parentSession, filter),
  availability: (record, filter) => ['live', 'persisted'].some(kind => record[kind] && isAmong(kind, filter)),
}

/** @type {Tests} */
export const EVENT_TESTS = {
  seq: ({ seq }, filter) => isWithin(seq, filter),
  time: ({ time }, filter) => isWithin(time, filter),
  type: ({ type }, filter) => isAmong(type, filter),
  surface: ({ surface }, filter) => isAmong(surface, filter),
  text: (document, { text = '' }) => folded(document.text).includes(folded(text)),
}

/** @type {<T>(items: T[], tests: Tests, filters?: readonly Filter[]) => T[]} */
export function filtered(items, tests, filters = []) {
  const unknown = filters.find(({ kind }) => !Object.hasOwn(tests, kind))
  if (unknown) throw new SessionQueryError(`there is no filter of the kind "${unknown.kind}"`, 'SESSION_QUERY_INVALID_FILTER')
  return items.filter(item => filters.every(filter => tests[filter.kind](item, filter)))
}

/** @param {Inspection} session */
export function eventRecords({ meta, events }) {
  const shown = new Set(foldSurface(events).nodes)
  return events.map(({ seq, type, time, surfaceOp }) => ({ sessionId: meta.id, seq, type, time, surface: shown.has(seq) ? 'current' : surfaceOp ? 'shadowed' : 'log-only' }))
}

/** @param {Inspection} session The records of the events that have text, with it. */
export const eventDocuments = session =>
  eventRecords(session)
    .map(record => ({ ...record, text: extractSessionEventText(session.events[record.seq]) }))
    .filter(({ text }) => text)

/** @param {unknown} query */
export function wordsOf(query) {
  if (typeof query !== 'string' || !query.trim()) throw new SessionQueryError('a search needs at least one word', 'SESSION_QUERY_INVALID_QUERY')
  return folded(query).split(' ')
}

/**
 * The events that have every word, newest first.
 * @param {Inspection} session
 * @param {string[]} words
 * @param {readonly Filter[]} [filters]
 */
export function eventHits(session, words, filters) {
  return filtered(eventDocuments(session), EVENT_TESTS, filters).reverse().flatMap(({ text, ...record }) => {
    const searched = folded(text)
    if (!words.every(word => searched.includes(word))) return []
    const start = Math.max(0, searched.indexOf(words[0]) - SNIPPET_BEFORE)
    return [{ ...record, snippet: text.trim().replace(/\s+/g, ' ').slice(start, start + SNIPPET_LENGTH).toWellFormed() }]
  })
}

/**
 * One page of what `pick` finds among the candidates. A cursor is the index of the next one to try.
 * @template T, R
 * @param {T[]} candidates
 * @param {{ limit?: number, cursor?: string }} request
 * @param {(candidate: T) => R | undefined | Promise<R | undefined>} pick
 */
export async function page(candidates, { limit = DEFAULT_PAGE, cursor = '0' }, pick) {
  if (!Number.isInteger(limit) || limit < 1) throw new SessionQueryError('limit must be a whole number from 1 up', 'SESSION_QUERY_INVALID_LIMIT')
  if (!/^\d+$/.test(cursor)) throw new SessionQueryError('that is not the cursor of an earlier page', 'SESSION_QUERY_INVALID_CURSOR')
  const items = []
  for (let index = Number(cursor); index < candidates.length; index += 1) {
    const item = await pick(candidates[index])
    if (item && items.length === limit) return { items, nextCursor: String(index) }
    if (item) items.push(item)
  }
  return { items }
}

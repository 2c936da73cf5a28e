// Stored sessions, in the shapes that plugins see of live ones.
import { call, request } from '../../host/methods.js'
import { eventFromRust } from '../session.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { SessionEvent } from '../session.js' */
/** @typedef {{ id: string, createdAt: number, cwd: string, agentPreset: string, parentSession?: string, forkedFrom?: string, origin?: string }} Header */
/** @typedef {{ header: Header, revision: string, sizeBytes: number }} Snapshot */
/** @typedef {{ meta: Header, events: readonly SessionEvent[] }} Inspection */

/**
 * dsh has one field for the source of a fork and the parent of a subagent, and tells them apart by `origin`.
 * @param {Header} header
 * @param {readonly SessionEvent[]} events
 * @returns {Header}
 */
export function headerFromRust(header, events = []) {
  const seedEnd = events.findLast(event => event.type === 'session/end-seed')
  const lineage = header.parentSession ? { origin: 'subagent' } : header.forkedFrom && { parentSession: header.forkedFrom }
  return { ...header, ...lineage, ...(seedEnd && { seedLength: seedEnd.seq }) }
}

/** @type {(raw: any, seq: number) => SessionEvent} A stored request has its tools' schemas written out. */
export const storedEvent = (raw, seq) => (raw[0] === 'request/header' ? { type: raw[0], seq, time: raw[1], data: JSON.parse(raw[4]) } : eventFromRust(raw, seq))

/** @type {(snapshot: Snapshot) => Snapshot} */
const snapshotFromRust = snapshot => ({ ...snapshot, header: headerFromRust(snapshot.header) })

/** @type {(signal?: AbortSignal) => Promise<Snapshot[]>} */
export const listStored = async signal => (await request('stored.list', null, signal)).map(snapshotFromRust)

/** @param {string} id */
export function statStored(id) {
  const snapshot = call('stored.stat', String(id))
  return snapshot ? snapshotFromRust(snapshot) : undefined
}

/**
 * A live session as it is in memory, or else a stored one.
 * @param {Context} ctx
 * @param {string} id
 * @param {{ signal?: AbortSignal, closesTurn?: boolean }} [options] `closesTurn` ends a turn that a killed process left open.
 * @returns {Promise<Inspection | undefined>}
 */
export async function readSession(ctx, id, { signal, closesTurn = true } = {}) {
  signal?.throwIfAborted()
  const live = ctx.get('agents').get(id)?.session
  if (live) return { meta: headerFromRust(live.header, live.events), events: live.events }
  const [header, raw] = (await request('stored.read', [String(id), closesTurn], signal)) ?? []
  const events = raw?.map(storedEvent)
  return header && { meta: headerFromRust(header, events), events }
}

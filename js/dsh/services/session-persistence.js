// The `sessionPersistence` service: reads qdsh's stored sessions, with the members of dsh's older and newer releases.
import { call } from '../../host/methods.js'
import { refuse } from '../../host/unsupported.js'
import { BuiltInService } from '../built-in-service.js'
import { listStored, readSession, statStored } from '../stored/logs.js'
import { stubMembers } from '../stubs.js'

/** @import { Header, Inspection } from '../stored/logs.js' */

/** @type {(given?: AbortSignal | { signal?: AbortSignal }) => AbortSignal | undefined} */
const signalOf = given => (given instanceof AbortSignal ? given : given?.signal)

/** @type {(inspection: Inspection | undefined, id: string) => Inspection} */
function found(inspection, id) {
  if (inspection) return inspection
  throw Object.assign(new Error(`session "${id}" not found`), { name: 'SessionPersistenceNotFoundError', sessionId: id })
}

export default class SessionPersistence extends BuiltInService {
  supportsRawArtifacts = false

  /** @param {AbortSignal | { signal?: AbortSignal }} [signal] Each item is a header, and has the members of a snapshot too. */
  async list(signal) {
    const snapshots = await listStored(signalOf(signal))
    return snapshots.map(snapshot => {
      const hidden = Object.entries(snapshot).map(([key, value]) => [key, { value }])
      return Object.defineProperties({ ...snapshot.header }, Object.fromEntries(hidden))
    })
  }

  /** @param {AbortSignal} [signal] */
  listSnapshots(signal) {
    return listStored(signal)
  }

  /** @param {string} id */
  async stat(id) {
    return statStored(id)
  }

  /** @param {Header} header Plugins delete the folder of the path, so a subagent, whose folder is shared, has none. */
  locate({ id, origin }) {
    const path = origin !== 'subagent' && call('stored.locate', id)
    return path ? { kind: 'jsonl', path } : undefined
  }

  /** @type {(id: string, signal?: AbortSignal) => Promise<Inspection>} */
  async inspect(id, signal) {
    return found(await readSession(this.ctx, id, { signal }), id)
  }

  /** @param {string} id */
  load(id) {
    return this.inspect(id)
  }

  /** @type {(id: string, fromSeq: number, signal?: AbortSignal) => Promise<Inspection>} */
  async readFrom(id, fromSeq, signal) {
    if (!Number.isInteger(fromSeq) || fromSeq < 0) throw new TypeError('the first seq to read must be a whole number from 0 up')
    const { meta, events } = found(await readSession(this.ctx, id, { signal, closesTurn: false }), id)
    return { meta, events: events.slice(fromSeq) }
  }

  /** @type {(id: string, access: string, options?: { signal?: AbortSignal }) => Promise<object>} */
  async open(id, access, options) {
    if (access !== 'read') refuse("sessionPersistence.open(id, 'write')")
    /** @type {Inspection | undefined} The first read needs no second pass over the log. */
    let unread = await this.readFrom(id, 0, options?.signal)
    const header = /** @type {Header & { seedLength?: number }} */ (unread.meta)
    const read = async (from = 0, count = Infinity) => {
      const { events } = unread ?? (await this.readFrom(id, 0))
      unread = undefined
      return { events: events.slice(from, from + count) }
    }
    const close = async () => void (unread = undefined)
    return { id, header, access, inheritedEventCount: header.seedLength ?? 0, read, close, [Symbol.asyncDispose ?? 'asyncDispose']: close }
  }

  async flush() {
    const sessions = this.ctx.get('sessions')
    await Promise.all(sessions.list().map((/** @type {unknown} */ session) => sessions.flush(session)))
  }
}

stubMembers(SessionPersistence, 'sessionPersistence', 'append create prepare readRaw')

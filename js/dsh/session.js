// A session as plugins see it.
import native from 'qdsh:native'
import { call } from '../host/methods.js'
import { ReplyChunks, isReply, readsChunks } from './chunks.js'
import { messageToRust, messageFromRust } from './messages.js'
import { schemaFromRust } from './schemas.js'

/** @typedef {{ type: string, seq: number, time: number, data: any, surfaceOp?: any }} SessionEvent */

/**
 * @param {string} type
 * @param {string} json
 */
function dataFromRust(type, json) {
  const data = JSON.parse(json)
  if (type === 'tool/result') messageFromRust(data.message)
  if (type === 'request/header') {
    const numbers = data.header.tools
    // Converted lazily: few plugins read the schemas, and each of a thousand child agents may have dozens.
    Object.defineProperty(data.header, 'tools', { get: () => numbers.map(schemaFromRust) })
  }
  return data
}

/**
 * @param {[type: string, time: number, hasMessage: boolean, replaces: { start: number, end: number } | null, json: string]} raw
 * @param {number} seq
 */
export function eventFromRust([type, time, hasMessage, replaces, json], seq) {
  /** @type {unknown} */
  let data
  /** @type {SessionEvent} */
  const event = {
    type,
    seq,
    time,
    get data() {
      return (data ??= dataFromRust(type, json))
    },
  }
  if (hasMessage) event.surfaceOp = replaces ? { op: 'replace', ...replaces, startSeq: replaces.start, endSeq: replaces.end } : 'append'
  return event
}

/**
 * @param {string} type
 * @param {any} data
 */
function dataToRust(type, data) {
  if (type === 'user/message') return messageToRust(data)
  return type === 'assistant/message' || type === 'tool/result' ? { ...data, message: messageToRust(data.message) } : data
}

/**
 * The events that a new session starts from. They are numbered afresh, without any chunks.
 * @param {readonly SessionEvent[]} [seed]
 */
export function seedToRust(seed = []) {
  const logged = seed.filter(({ type }) => type !== 'assistant/chunk')
  /** @param {number} seq */
  const renumbered = seq => (logged[seq]?.seq === seq ? seq : logged.findIndex(event => event.seq === seq))
  return logged.map(({ type, data, surfaceOp }) => {
    const span = spanOf(surfaceOp)
    return [type, dataToRust(type, data) ?? {}, span && { start: renumbered(span.start), end: renumbered(span.end) }]
  })
}

/** @param {any} surfaceOp */
const spanOf = surfaceOp => (surfaceOp?.op === 'replace' ? { start: surfaceOp.start ?? surfaceOp.startSeq, end: surfaceOp.end ?? surfaceOp.endSeq } : null)

export class Session {
  #agent
  /** @type {SessionEvent[]} */
  #known = []
  /** @type {readonly SessionEvent[]} */
  #snapshot = Object.freeze([])
  /** @type {Map<SessionEvent, SessionEvent[]> | undefined} The chunks of each reply. */
  #chunks
  /** @type {{ logged: readonly SessionEvent[], all: readonly SessionEvent[] } | undefined} */
  #withChunks
  /** @type {number | undefined} During a notification, how many events the listener may see. */
  #visibleCount

  /**
   * @param {number} agent
   * @param {{ id: string, cwd: string, agentPreset: string, seedLength?: number }} header
   */
  constructor(agent, header) {
    this.#agent = agent
    this.header = Object.freeze(header)
    this.id = header.id
  }

  /**
   * Runs a listener with the history as it was when its notification was sent.
   * @template T
   * @param {Session} session
   * @param {number} eventCount
   * @param {() => T} listen
   */
  static asOf(session, eventCount, listen) {
    const outer = session.#visibleCount
    session.#visibleCount = eventCount
    try {
      return listen()
    } finally {
      session.#visibleCount = outer
    }
  }

  /** @param {Session} session */
  static flush(session) {
    call('session.flush', session.#agent)
  }

  /** The `seq` of the next event. */
  get seq() {
    if (this.#visibleCount === undefined || this.#visibleCount > this.#known.length) {
      for (const event of call('session.events', [this.#agent, this.#known.length])) this.#known.push(eventFromRust(event, this.#known.length))
    }
    return this.#visibleCount ?? this.#known.length
  }

  get events() {
    return readsChunks(native.fileOnStack(1)) ? this.#allEvents() : this.#loggedEvents()
  }

  snapshotEvents(from = 0, to = Infinity) {
    return this.#between(from, to, native.fileOnStack(1))
  }

  ownEvents() {
    return this.#between(this.events.findLastIndex(event => event.type === 'session/end-seed') + 1, Infinity, native.fileOnStack(1))
  }

  /** @type {(from: number, to: number, reader: string | undefined) => readonly SessionEvent[]} */
  #between(from, to, reader) {
    const isWhole = from === 0 && to === Infinity
    if (readsChunks(reader)) return isWhole ? this.#allEvents() : this.#allEvents().filter(({ seq }) => seq > from - 1 && seq <= to - 1)
    return isWhole ? this.#loggedEvents() : this.#known.slice(from, Math.min(to, this.seq))
  }

  #loggedEvents() {
    const { seq } = this
    if (this.#snapshot.length !== seq) this.#snapshot = Object.freeze(this.#known.slice(0, seq))
    return this.#snapshot
  }

  /** A seed gets no chunks, so that `header.seedLength` is still the position of its end. */
  #allEvents() {
    const [logged, made] = [this.#loggedEvents(), (this.#chunks ??= new Map())]
    /** @param {SessionEvent} event */
    const expand = event => {
      if (event.seq < (this.header.seedLength ?? 0) || !isReply(event)) return event
      if (!made.has(event)) made.set(event, [...new ReplyChunks(event.data).finish(event), event])
      return made.get(event)
    }
    if (this.#withChunks?.logged !== logged) this.#withChunks = { logged, all: Object.freeze(logged.flatMap(expand)) }
    return this.#withChunks.all
  }

  /** @param {number} seq */
  eventAt(seq) {
    return seq < this.seq ? this.#known[seq] : undefined
  }

  /**
   * @param {string} type
   * @param {unknown} data
   * @param {{ surfaceOp?: any }} [options]
   */
  append(type, data, { surfaceOp } = {}) {
    this.#visibleCount = undefined
    return this.eventAt(call('session.append', { agent: this.#agent, kind: type, data: dataToRust(type, data) ?? {}, replaces: spanOf(surfaceOp) }))
  }

  /** The model settings, system prompt and tools of the latest request. */
  requestHeader() {
    return this.events.findLast(event => event.type === 'request/header')?.data.header
  }

  requestContext() {
    const config = this.requestHeader()?.config
    return config && { provider: config.provider, model: config.model }
  }

  /** `nodes` has the `seq` of each event whose message the model sees, in that order. */
  get surface() {
    const replaceGeneration = this.events.filter(event => event.surfaceOp?.op === 'replace').length
    return { nodes: call('session.surface', this.#agent), replaceGeneration }
  }

  /** @param {SessionEvent} event */
  deriveEventMessage({ type, data, surfaceOp }) {
    return surfaceOp ? (type === 'user/message' ? data : data.message) : null
  }

  /** What the model sees. */
  deriveMessages() {
    return call('session.messages', this.#agent).map(messageFromRust)
  }
}

// The `sessionProjections` service: state that a reducer computes from a session's events.
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'

/** @import { Session, SessionEvent } from '../session.js' */

/**
 * @typedef {object} Definition
 * @property {string} key
 * @property {(header: object) => unknown} init
 * @property {(state: any, event: SessionEvent) => unknown} apply
 * @property {{ view: (state: any) => unknown }} [wire]
 * @property {(state: any) => unknown} [view] Older dsh releases use this instead of `wire.view`.
 */

/** @type {Map<string, { definition: Definition, users: number, cells: WeakMap<Session, { state: unknown, next: number }> }>} */
const projections = new Map()

/** @type {(stateOf: (definition: Definition) => unknown) => Record<string, unknown>} */
function views(stateOf) {
  const entries = [...projections].flatMap(([key, { definition }]) => {
    const viewer = definition.wire ?? definition
    return viewer.view ? [[key, viewer.view(stateOf(definition))]] : []
  })
  return Object.fromEntries(entries)
}

/** @type {(header: object, events: readonly SessionEvent[]) => Record<string, unknown>} The view of each projection of a stored session. */
export const viewsOf = (header, events) => views(definition => events.reduce((state, event) => definition.apply(state, event), definition.init(header)))

export default class SessionProjections extends BuiltInService {
  /** @param {Definition} definition Several presets may register the same key. */
  register(definition) {
    const { key } = definition
    return this.ctx.effect(() => {
      const projection = projections.get(key) ?? { definition, users: 0, cells: new WeakMap() }
      projections.set(key, projection)
      projection.users += 1
      return () => --projection.users > 0 || projections.delete(key)
    })
  }

  /**
   * @param {Session} session
   * @param {string} key
   */
  stateOf(session, key) {
    const projection = projections.get(key)
    if (!projection) return undefined
    const cell = projection.cells.get(session) ?? { state: projection.definition.init(session.header), next: 0 }
    projection.cells.set(session, cell)
    for (const event of session.snapshotEvents(cell.next, session.seq)) {
      cell.state = projection.definition.apply(cell.state, event)
      cell.next += 1
    }
    return cell.state
  }

  /** @param {Session} session */
  snapshot(session) {
    return { asOfSeq: session.seq - 1, values: views(({ key }) => this.stateOf(session, key)) }
  }

  /** @param {(session: Session, key: string, value: unknown, seq: number) => void} listener */
  onChanged(listener) {
    /** @type {WeakMap<Session, Record<string, unknown>>} */
    const lastStates = new WeakMap()
    return this.ctx.on('session/event', (session, { type, seq }) => {
      if (type === 'assistant/chunk') return
      const states = lastStates.get(session) ?? {}
      lastStates.set(session, states)
      for (const [key, { definition }] of projections) {
        const [viewer, state] = [definition.wire ?? definition, this.stateOf(session, key)]
        if (viewer.view && state !== states[key]) listener(session, key, viewer.view((states[key] = state)), seq)
      }
    })
  }
}

stubMembers(SessionProjections, 'sessionProjections', 'checkpoint restore restoreFloor viewCheckpoint')

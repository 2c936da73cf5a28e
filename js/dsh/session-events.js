// Feeds a `session/event` listener the events of the log, with the chunks of each reply ahead of its message.
import { report } from '../host/errors.js'
import { agentOf } from './agent.js'
import { ReplyChunks, isReply } from './chunks.js'
import { Session } from './session.js'

/** @import { Listener } from '../cordis/events.js' */
/** @import { Callback } from '../host/callbacks.js' */
/** @import { Piece } from './chunks.js' */
/** @import { SessionEvent } from './session.js' */

/**
 * @param {string} origin
 * @param {() => Listener | undefined} listener Returns `undefined` once the listener has been removed.
 * @returns {Callback}
 */
export function follower(origin, listener) {
  /** @type {WeakMap<Session, ReplyChunks>} The replies of which the listener has seen a part. */
  const streaming = new WeakMap()

  /** @type {(session: Session, pieces: Piece[], event: SessionEvent | undefined) => SessionEvent[]} */
  function chunksBefore(session, pieces, event) {
    const started = streaming.get(session)
    if (event && isReply(event)) {
      streaming.delete(session)
      return started ? [...started.stream(pieces, event.seq), ...started.finish(event)] : new ReplyChunks(event.data).finish(event)
    }
    const step = pieces.length > 0 && session.events.findLast(({ type }) => type === 'step/start')
    const reply = started ?? (step && new ReplyChunks(step.data))
    if (event?.type === 'step/end') streaming.delete(session)
    else if (reply) streaming.set(session, reply)
    return reply ? reply.stream(pieces, session.seq) : []
  }

  return ([{ seq, pieces }, eventCount], task) => {
    const { session } = agentOf(task.agent)
    const event = seq === undefined ? undefined : Session.asOf(session, eventCount, () => session.eventAt(seq))
    Session.asOf(session, seq ?? eventCount, () => {
      for (const chunk of chunksBefore(session, pieces, event)) {
        try {
          listener()?.(session, chunk)
        } catch (error) {
          report(error, `${origin} failed`)
        }
      }
    })
    return event && Session.asOf(session, eventCount, () => listener()?.(session, event))
  }
}

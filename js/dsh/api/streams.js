// The `events` group of `apiProxy`, and the answers to the approvals and questions that it sends.
import native from 'qdsh:native'
import { codedError } from '../callers.js'
import { headerFromRust } from '../stored/logs.js'
import { summaryOf, unattended } from './sessions.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {(payload: object, rpcId?: string) => void} Send */

/** @type {Map<string, (result: any) => boolean>} By `rpcId`. Each takes an answer, and says whether it fits. */
const pending = new Map()

/**
 * The frames that the listeners of `start` send, from now until the signal aborts, the reader leaves or the plugin unloads.
 * @param {Context} ctx
 * @param {AbortSignal | undefined} signal
 * @param {(send: Send, closed: AbortSignal) => (() => unknown)[]} start Returns what removes its listeners.
 */
function frames(ctx, signal, start) {
  const { EventEmitter } = native.load('node:events')
  const [source, closing] = [new EventEmitter(), new AbortController()]
  const queue = EventEmitter.on(source, 'frame', { close: ['close'] })
  const close = ctx.effect(() => [
    ...start((payload, rpcId = crypto.randomUUID()) => source.emit('frame', { rpcId, payload }), closing.signal),
    () => (closing.abort(), source.emit('close')),
  ])
  if (signal?.aborted) close()
  signal?.addEventListener('abort', () => close(), { signal: closing.signal })
  return (async function* () {
    try {
      for await (const [frame] of queue) yield frame
    } finally {
      close()
    }
  })()
}

/**
 * Asks the stream's reader and the front end at once, and takes the first answer. For an agent that no front end shows,
 * the rest of the chain is asked only if the stream closes.
 * @param {{ agent: any, signal?: AbortSignal }} asked
 * @param {() => Promise<unknown>} next
 * @param {{ rpcId: string, closed: AbortSignal, parse(result: any): unknown }} reader `parse` gives `undefined` for an answer that does not fit.
 */
function ask({ agent, signal }, next, { rpcId, closed, parse }) {
  const over = new AbortController()
  return new Promise((resolve, reject) => {
    const passOn = () => next().then(resolve, reject)
    pending.set(rpcId, result => {
      const answer = parse(result)
      if (answer === undefined) return false
      pending.delete(rpcId)
      ;(answer instanceof Error ? reject : resolve)(answer)
      return true
    })
    signal?.addEventListener('abort', () => reject(signal.reason), { signal: over.signal })
    if (unattended.has(agent)) closed.addEventListener('abort', passOn, { signal: over.signal })
    else passOn()
  }).finally(() => (over.abort(), pending.delete(rpcId)))
}

/** @type {(send: Send, closed: AbortSignal) => (asked: any, next: () => Promise<unknown>) => Promise<unknown>} */
const relayApproval = (send, closed) => (asked, next) => {
  const { agent: { id: sessionId }, toolName, callId, reason } = asked
  const approvalId = crypto.randomUUID()
  const fits = (/** @type {any} */ value) => value?.sessionId === sessionId && value.approvalId === approvalId && ['allowed-once', 'rejected'].includes(value.outcome)
  send({ type: 'approval/requested', sessionId, approvalId, toolName, callId, reason }, approvalId)
  const answer = ask(asked, next, { rpcId: approvalId, closed, parse: ({ ok, value }) => (ok && fits(value) ? value.outcome : undefined) })
  void answer.catch(() => 'cancelled').then(outcome => send({ type: 'approval/resolved', sessionId, approvalId, outcome }))
  return answer
}

/** @type {typeof relayApproval} */
const relayQuestions = (send, closed) => (asked, next) => {
  const { agent: { id: sessionId }, questions } = asked
  const rpcId = crypto.randomUUID()
  /** @param {any} result */
  function parse({ ok, value, error }) {
    if (!ok) return error?.code === 'cancelled' ? codedError('ASK_CANCELLED', 'the user did not answer') : undefined
    const answers = value?.sessionId === sessionId && value.answer?.answers
    const isAnswered = (/** @type {any} */ { id }) => answers.some((/** @type {any} */ answer) => answer?.id === id && Array.isArray(answer.selected))
    return Array.isArray(answers) && questions.every(isAnswered) ? { answers } : undefined
  }
  send({ type: 'question/requested', sessionId, questions }, rpcId)
  const answer = ask(asked, next, { rpcId, closed, parse })
  void answer.then(() => 'answered', () => 'cancelled').then(outcome => send({ type: 'question/resolved', sessionId, questionRpcId: rpcId, outcome }))
  return answer
}

/** @type {(ctx: Context, signal?: AbortSignal) => AsyncIterable<object>} What happens inside sessions. */
export const sessionFrames = (ctx, signal) =>
  frames(ctx, signal, (send, closed) => {
    const subscribe = (/** @type {any} */ { id, events }) => send({ type: 'session/subscribed', sessionId: id, lastSeq: events.at(-1)?.seq ?? -1 })
    ctx.get('sessions').list().forEach(subscribe)
    return [
      ctx.on('session/created', subscribe),
      ctx.on('session/event', (session, event) => send({ type: 'session/event', sessionId: session.id, event })),
      ctx.on('approval/request', relayApproval(send, closed)),
      ctx.on('user-questions/request', relayQuestions(send, closed)),
    ]
  })

/** @type {typeof sessionFrames} Sessions that open, run, fail and close. */
export const hostFrames = (ctx, signal) =>
  frames(ctx, signal, send => [
    ctx.on('agent/session-start', ({ agent }) => send({ type: 'host/session-added', ...summaryOf(headerFromRust(agent.session.header), agent) })),
    ctx.on('agent/status', ({ agent, status }) => send({ type: 'host/session-status', sessionId: agent.id, running: status === 'running' })),
    ctx.on('agent/error', ({ agent, error }) => send({ type: 'host/agent-error', sessionId: agent.id, message: error.message })),
    ctx.on('agent/disposed', ({ agent }) => send({ type: 'host/session-removed', sessionId: agent.id })),
  ])

/** @param {{ rpcId: string, result?: object }} message */
export function respond({ rpcId, result }) {
  const take = pending.get(rpcId)
  if (!take) return { accepted: false, reason: 'not-pending' }
  return take(result ?? {}) ? { accepted: true } : { accepted: false, reason: 'bad-response' }
}

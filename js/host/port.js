// The JavaScript end of the queue from Rust: calls to answer, and channels that carry events.
import native from 'qdsh:native'
import { failureOf, report } from './errors.js'

/**
 * The current agent: the one that this turn of the event loop runs for. A channel saves it when opened, and restores
 * it for each event. So it does with the frame, which holds the stores of `AsyncLocalStorage`.
 * @type {{ agent: number | undefined, frame: Map<object, unknown> | undefined }}
 */
export const current = { agent: undefined, frame: undefined }

/** @type {Map<number, { listener: (event: string, data: any) => void, referenced: boolean } & typeof current>} */
const channels = new Map()
let lastChannel = 0

/**
 * JSON for Rust. Lone surrogates are replaced, because Rust rejects the escapes that JSON.stringify writes for them.
 * @param {unknown} value
 */
export function toJson(value) {
  const json = JSON.stringify(value) ?? 'null'
  if (!json.includes('\\ud')) return json
  return JSON.stringify(value, (_, item) => (typeof item === 'string' ? item.toWellFormed() : item))
}

/**
 * @param {number} call 0 when nobody waits for the result
 * @param {(params: any) => any} handler
 * @param {unknown} params
 */
export function answer(call, handler, params) {
  /** @param {unknown} error */
  const fail = error => (call ? native.reply(call, toJson(failureOf(error)), true) : report(error))
  /** @param {unknown} value */
  const succeed = value => call && native.reply(call, toJson(value), false)
  current.agent = undefined
  try {
    const result = handler(params)
    if (typeof result?.then === 'function') Promise.resolve(result).then(succeed).catch(fail)
    else succeed(result)
  } catch (error) {
    fail(error)
  }
}

/** @param {(event: string, data: any) => void} listener */
export function openChannel(listener) {
  channels.set(++lastChannel, { listener, referenced: true, agent: current.agent, frame: current.frame })
  return lastChannel
}

/** @param {number} channel */
export function closeChannel(channel) {
  channels.delete(channel)
}

/** A script runs for as long as a referenced channel is open. @param {number} channel @param {boolean} referenced */
export function setReferenced(channel, referenced) {
  const open = channels.get(channel)
  if (open) open.referenced = referenced
}

export function hasReferencedChannels() {
  for (const open of channels.values()) if (open.referenced) return true
  return false
}

/**
 * @param {number} channel
 * @param {string} event
 * @param {unknown} data
 */
export function deliver(channel, event, data) {
  const open = channels.get(channel)
  current.agent = open?.agent
  current.frame = open?.frame
  try {
    open?.listener(event, data)
  } finally {
    current.frame = undefined
  }
}

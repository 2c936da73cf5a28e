// The JavaScript end of the queue from Rust: calls to answer, and channels that carry events.
import native from 'qdsh:native'
import { failureOf, report } from './errors.js'

/**
 * The current agent: the one that this turn of the event loop runs for. A channel saves it when opened, and restores
 * it for each event.
 * @type {{ agent: number | undefined }}
 */
export const current = { agent: undefined }

/** @type {Map<number, { listener: (event: string, data: any) => void, agent: number | undefined }>} */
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
  channels.set(++lastChannel, { listener, agent: current.agent })
  return lastChannel
}

/** @param {number} channel */
export function closeChannel(channel) {
  channels.delete(channel)
}

/**
 * @param {number} channel
 * @param {string} event
 * @param {unknown} data
 */
export function deliver(channel, event, data) {
  const open = channels.get(channel)
  current.agent = open?.agent
  open?.listener(event, data)
}

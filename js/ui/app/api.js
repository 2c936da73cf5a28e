// Calls to the server.
import { explain } from './errors.js'
import { text } from './text.js'

const RECONNECT_MS = 400
const OFFLINE_RETRY_MS = 1500
/** The pause after a poll that the server did not hold. */
const LATER_MS = 150

/** Fires `locked` when the token is refused, and `change` when `isOnline` changes. */
export const connection = new EventTarget()

let wasAnswered = true

/** Whether the server answered the latest call. */
export const isOnline = () => wasAnswered

/** @param {boolean} isAnswered */
function setOnline(isAnswered) {
  if (isAnswered === wasAnswered) return
  wasAnswered = isAnswered
  connection.dispatchEvent(new Event('change'))
}

/** Removes the token from the URL, so that it stays out of the history and of screenshots. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1))
  if (!given.has('token') && !given.has('ticket')) return
  history.replaceState(null, '', '/')
  const token = given.get('token') ?? (await send('POST', 'ticket', given.get('ticket')).catch(() => null))
  if (token) localStorage.setItem('token', token)
}

/** Rejects with a message for the user, marked `refused` or `unreachable`. @param {string} path @param {RequestInit} init */
async function request(path, init) {
  const headers = { authorization: `Bearer ${localStorage.getItem('token')}`, 'content-type': 'application/json', ...init.headers }
  let response, body
  try {
    response = await fetch(`/api/${path}`, { ...init, headers })
    body = await response.text()
  } catch (cause) {
    init.signal?.throwIfAborted()
    setOnline(false)
    throw Object.assign(new Error(text().unreachable, { cause }), { unreachable: true })
  }
  setOnline(true)
  if (response.ok) return { headers: response.headers, body }
  if (response.status === 401 && path !== 'ticket') connection.dispatchEvent(new Event('locked'))
  throw Object.assign(new Error(explain(body || response.statusText)), { refused: true })
}

/** @param {string} path @param {Record<string, string | undefined>} [query] @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function get(path, query = {}, signal) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []))
  return JSON.parse((await request(`${path}?${new URLSearchParams(given)}`, { signal })).body)
}

/** @param {'POST' | 'PUT' | 'PATCH' | 'DELETE'} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export const send = async (method, path, body = null) => JSON.parse((await request(path, { method, body: JSON.stringify(body) })).body)

/** @param {number} ms */
export const pause = ms => new Promise(resolve => setTimeout(resolve, ms))

/**
 * Passes each line of a stream to `onMessage`, and reconnects whenever it ends. It rejects if the server refuses.
 * @param {string} path @param {AbortSignal} signal @param {(message: any) => void} onMessage
 */
export async function follow(path, signal, onMessage) {
  while (!signal.aborted) {
    let isClosed = false
    try {
      for await (const message of linesOf(path, { signal })) {
        isClosed = Boolean(message.closed)
        if (!signal.aborted) onMessage(message)
      }
    } catch (/** @type {any} */ error) {
      if (!signal.aborted && !error.unreachable) throw error
    }
    await pause(isClosed || !isOnline() ? OFFLINE_RETRY_MS : RECONNECT_MS)
  }
}

/** Posts something that may take long, without holding a connection meanwhile. @param {string} path @param {unknown} body @returns {Promise<any>} */
export async function sendSlow(path, body) {
  for await (const reply of linesOf(path, { method: 'POST', body: JSON.stringify(body) })) return reply
}

/** Reads the JSON lines of a response through long polls. See src/serve/web/polls.rs. @param {string} path @param {RequestInit} init */
async function* linesOf(path, init) {
  const { body: id } = await request(path, { ...init, headers: { 'qdsh-poll': 'open' } })
  for (let next; next !== 'ended'; ) {
    const { headers, body } = await request(`polls/${id}`, { method: 'POST', signal: init.signal })
    yield* body.split('\n').filter(Boolean).map(line => JSON.parse(line))
    next = headers.get('qdsh-poll')
    if (next === 'later') await pause(LATER_MS)
  }
}

/** Runs `refresh` now, and again after each pause while the page is in view. @param {number} ms @param {AbortSignal} signal @param {() => Promise<unknown>} refresh */
export async function poll(ms, signal, refresh) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    // Errors are ignored: the next poll retries, and a notice already says when the server is down.
    if (isFirst || !document.hidden) await refresh().catch(() => {})
    await pause(ms)
  }
}

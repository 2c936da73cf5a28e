// Calls to the server.

const RECONNECT_MS = 400
const OFFLINE_RETRY_MS = 1500

/** Fires `locked` when the token is refused, and `online` and `offline` as streams connect and fail. */
export const connection = new EventTarget()

/** Removes the token from the URL, so that it stays out of the history and of screenshots. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1))
  if (!given.has('token') && !given.has('ticket')) return
  history.replaceState(null, '', '/')
  const token = given.get('token') ?? (await send('POST', 'ticket', given.get('ticket')).catch(() => null))
  if (token) localStorage.setItem('token', token)
}

/** @param {string} path @param {RequestInit} init */
async function request(path, init) {
  const headers = { authorization: `Bearer ${localStorage.getItem('token')}`, 'content-type': 'application/json' }
  const response = await fetch(`/api/${path}`, { ...init, headers })
  if (response.ok) return response
  if (response.status === 401 && path !== 'ticket') connection.dispatchEvent(new Event('locked'))
  throw Object.assign(new Error(await response.text()), { refused: true })
}

/** @param {string} path @param {Record<string, string | undefined>} [query] @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function get(path, query = {}, signal) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []))
  return (await request(`${path}?${new URLSearchParams(given)}`, { signal })).json()
}

/** @param {'POST' | 'PUT' | 'PATCH'} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export const send = async (method, path, body = null) => (await request(path, { method, body: JSON.stringify(body) })).json()

/** @param {number} ms */
export const pause = ms => new Promise(resolve => setTimeout(resolve, ms))

/**
 * Passes each line of a stream to `onMessage`, and reconnects whenever it ends. It rejects if the server refuses.
 * @param {string} path @param {AbortSignal} signal @param {(message: any) => void} onMessage
 */
export async function follow(path, signal, onMessage) {
  while (!signal.aborted) {
    let wait = RECONNECT_MS
    try {
      for await (const message of linesOf(await request(path, { signal }))) {
        connection.dispatchEvent(new Event('online'))
        if (message.closed) wait = OFFLINE_RETRY_MS
        onMessage(message)
      }
    } catch (/** @type {any} */ error) {
      if (signal.aborted) return
      if (error.refused) throw error
      connection.dispatchEvent(new Event('offline'))
      wait = OFFLINE_RETRY_MS
    }
    await pause(wait)
  }
}

/** @param {Response} response */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let chunk; (chunk = (await reader?.read())?.value) !== undefined; ) {
    const lines = chunk.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop() ?? ''
    yield* lines.map(line => JSON.parse(line))
  }
}

/** Runs `refresh` now, and again after each pause while the page is in view. @param {number} ms @param {AbortSignal} signal @param {() => Promise<unknown>} refresh */
export async function poll(ms, signal, refresh) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    // Errors are ignored: the next poll retries, and the streams already report when the server is down.
    if (isFirst || !document.hidden) await refresh().catch(() => {})
    await pause(ms)
  }
}

// dsh's calls from browser to host: a POST to CHANNEL/ENDPOINT, with a JSON envelope each way.
import { readBody, sendText, signalOf } from './bodies.js'

/** @typedef {(endpoint: string, payload: any, signal: AbortSignal) => unknown} RpcHandler */

/** @type {(code: string, message: string, details?: object) => object} */
export const rpcFailure = (code, message, details = {}) => ({ ok: false, error: { code, message, details } })

/**
 * The endpoint that a path names in a channel, if any.
 * @param {string} channel
 * @param {string} path
 */
export function endpointIn(channel, path) {
  const endpoint = path.startsWith(`${channel}/`) ? path.slice(channel.length + 1) : ''
  return /^[\w$.-]+(\/[\w$.-]+)*$/.test(endpoint) ? endpoint : undefined
}

/**
 * @param {string} channel
 * @param {RpcHandler} handler
 * @returns {(req: any, res: any) => Promise<void>}
 */
export function rpcRoute(channel, handler) {
  if (typeof handler !== 'function') throw new TypeError(`the channel ${channel} needs a function that handles it`)
  return async (req, res) => {
    const endpoint = endpointIn(channel, new URL(`http://localhost${req.url}`).pathname)
    if (!endpoint || req.method !== 'POST') return sendText(res, 404, `this is an RPC channel; POST to ${channel}/ENDPOINT`)
    if (!/^application\/json\s*(;|$)/i.test(req.headers['content-type'] ?? '')) return sendText(res, 415, 'the content-type must be application/json')
    const signal = signalOf(res)
    const body = await readBody(req, res)
    if (!body) return
    let message
    try {
      message = JSON.parse(new TextDecoder().decode(body))
    } catch (/** @type {any} */ error) {
      return sendText(res, 400, `the body is not JSON: ${error.message}`)
    }
    const rpcId = typeof message?.rpcId === 'string' ? message.rpcId : undefined
    const result =
      rpcId !== undefined && message.type === 'client-request' && message.method === endpoint
        ? await handler(endpoint, message.payload, signal)
        : rpcFailure('bad-request', `send { "type": "client-request", "rpcId": TEXT, "method": "${endpoint}", "payload": VALUE }`, { issues: [] })
    const reply = JSON.stringify({ type: 'server-response', rpcId: rpcId ?? 'invalid-request', result })
    res.writeHead(200, { 'content-type': 'application/json' }).end(reply)
  }
}

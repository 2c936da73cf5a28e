// Serves a route whose handler takes a `Request` and returns a `Response`.
import { admitted } from './routes.js'
import { readBody, sendText, signalOf } from './bodies.js'

/** @typedef {{ path: string, methods: string[], requestBody?: 'buffered' | 'streaming', fetch(request: Request): Response | Promise<Response> }} FetchRoute */

/**
 * Writes a response at the client's pace, and cancels its body if the client leaves.
 * @param {Response} response
 * @param {any} res
 * @param {AbortSignal} signal
 */
async function send({ status, headers, body }, res, signal) {
  if (signal.aborted) return body?.cancel()
  res.writeHead(status, Object.fromEntries(/** @type {any} */ (headers)))
  if (!body || res.req.method === 'HEAD') return (res.end(), body?.cancel())
  res.flushHeaders()
  const reader = body.getReader()
  let resume = () => {}
  res.on('drain', () => resume())
  signal.addEventListener('abort', () => (resume(), reader.cancel(signal.reason).catch(() => {})))
  for (let next; !(next = await reader.read()).done && !signal.aborted; ) {
    if (!res.write(next.value)) await new Promise(resolve => (resume = () => resolve(undefined)))
  }
  res.end()
}

/**
 * @param {FetchRoute} route
 * @returns {(req: any, res: any) => Promise<void>}
 */
export function fetchRoute(route) {
  const { path, methods, requestBody = 'buffered' } = route
  if (typeof route.fetch !== 'function' || !Array.isArray(methods) || methods.length === 0) throw new TypeError(`the route ${path} needs a list of methods and a fetch function`)
  if (!['buffered', 'streaming'].includes(requestBody)) throw new TypeError(`the requestBody of the route ${path} must be buffered or streaming`)
  return async (req, res) => {
    const { method, headers, url } = req
    if (!methods.includes(method)) return sendText(res, 405, `this route takes ${methods.join(', ')}`, { allow: methods.join(', ') })
    const signal = signalOf(res)
    const body = ['GET', 'HEAD'].includes(method) ? null : requestBody === 'streaming' ? req : await readBody(req, res)
    if (body === undefined) return
    const request = new Request(`http://${headers.host}${url}`, { method, headers, body, signal })
    admitted.add(request.headers)
    const response = await route.fetch(request)
    if (!(response instanceof Response)) throw new TypeError('its fetch function must return a Response')
    await send(response, res, signal)
  }
}

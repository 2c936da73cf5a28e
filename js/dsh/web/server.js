// Gives each request that `qdsh web` passes on to the handler of its route. Rust has checked the token and the origin.
import { messageOf, report } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import http from '../../node/http.js'
import { adopt } from '../../node/internal/net/socket.js'
import { sendText } from './bodies.js'
import { findRemote } from './remote.js'
import { admitted, findFallback, findRoute, findUpgrade } from './routes.js'

const localPort = call('routes.port')

/** @type {(req: any) => string} */
const pathOf = req => new URL(`http://localhost${req.url}`).pathname

/** @type {(req: any, res: any) => Promise<void>} */
async function onRequest(req, res) {
  admitted.add(req.headers)
  let route
  try {
    const path = pathOf(req)
    route = findRoute(path) ?? (await findRemote(path)) ?? findFallback()
    if (route) await route.handler(req, res)
    else sendText(res, 404, 'no plugin has this route; /api/plugin-routes lists those that there are')
  } catch (error) {
    // Reading the body fails when the client leaves, which is no fault of the plugin's.
    if (!req.aborted) report(error, route ? `the route ${route.path} of ${route.plugin} failed` : undefined)
    if (!res.headersSent) {
      for (const name of res.getHeaderNames()) res.removeHeader(name)
      sendText(res, 500, `the plugin failed: ${messageOf(error)}`)
    } else if (!res.writableEnded) res.destroy()
  }
}

/** @type {(req: any, socket: any, head: Uint8Array) => Promise<void>} */
async function onUpgrade(req, socket, head) {
  admitted.add(req.headers)
  socket.on('error', () => socket.destroy())
  const route = findUpgrade(pathOf(req))
  if (!route) return void socket.end('HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n')
  try {
    await route.handler(req, socket, head)
  } catch (error) {
    report(error, `the route ${route.path} of ${route.plugin} failed`)
    socket.destroy()
  }
}

const server = http.createServer(onRequest).on('upgrade', onUpgrade)

/** @param {number} connection */
export const accept = connection => void server.emit('connection', adopt(connection, { localPort }))

import { BlockList, SocketAddress, isIP } from './internal/net/addresses.js'
import { defaults } from './internal/net/dial.js'
import { Server } from './internal/net/server.js'
import { Socket, connect } from './internal/net/socket.js'

export default {
  BlockList, Server, Socket, SocketAddress, Stream: Socket, connect, createConnection: connect, isIP,
  /** @param {unknown[]} args */
  createServer: (...args) => new Server(...args),
  /** @param {unknown} text */
  isIPv4: text => isIP(text) === 4,
  /** @param {unknown} text */
  isIPv6: text => isIP(text) === 6,
  getDefaultAutoSelectFamily: () => defaults.autoSelectFamily,
  /** @param {boolean} on */
  setDefaultAutoSelectFamily: on => void (defaults.autoSelectFamily = on),
  getDefaultAutoSelectFamilyAttemptTimeout: () => defaults.autoSelectFamilyAttemptTimeout,
  /** @param {number} ms */
  setDefaultAutoSelectFamilyAttemptTimeout: ms => void (defaults.autoSelectFamilyAttemptTimeout = ms),
}

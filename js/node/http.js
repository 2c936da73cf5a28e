import { Agent } from './internal/http/agent.js'
import { MAX_HEADER_SIZE, STATUS_CODES, validateHeaderName, validateHeaderValue } from './internal/http/headers.js'
import { IncomingMessage } from './internal/http/incoming.js'
import { OutgoingMessage } from './internal/http/outgoing.js'
import { ClientRequest, HTTP, clientFunctions } from './internal/http/request.js'
import { ServerResponse } from './internal/http/response.js'
import { defineServer } from './internal/http/server.js'
import { Server as NetServer } from './internal/net/server.js'

const METHODS = `ACL BIND CHECKOUT CONNECT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE NOTIFY OPTIONS PATCH
  POST PROPFIND PROPPATCH PURGE PUT QUERY REBIND REPORT SEARCH SOURCE SUBSCRIBE TRACE UNBIND UNLINK UNLOCK UNSUBSCRIBE`.split(/\s+/)

const Server = defineServer(NetServer, 'connection')

HTTP.module = {
  Agent, ClientRequest, IncomingMessage, OutgoingMessage, Server, ServerResponse, METHODS, STATUS_CODES,
  validateHeaderName, validateHeaderValue, maxHeaderSize: MAX_HEADER_SIZE, ...clientFunctions(HTTP),
  globalAgent: new Agent({ keepAlive: true, timeout: 5000 }),
  /** @param {unknown[]} args */
  createServer: (...args) => new Server(...args),
}

export default HTTP.module

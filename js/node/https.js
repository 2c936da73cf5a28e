import { Agent as HttpAgent } from './internal/http/agent.js'
import { clientFunctions } from './internal/http/request.js'
import { defineServer } from './internal/http/server.js'
import { sessionOptions } from './internal/net/tls-options.js'
import { Server as TlsServer, connect } from './internal/net/tls.js'
import { defineClass } from './internal/stream/base.js'

const Agent = defineClass('Agent', HttpAgent, (agent, options) => {
  HttpAgent.call(agent, options)
  Object.assign(agent, { defaultPort: 443, protocol: 'https:' })
}, {
  createConnection: connect,

  /** A connection is shared only by requests that ask for the same checks. @param {any} options */
  getName(options = {}) {
    return `${HttpAgent.prototype.getName.call(this, options)}:${JSON.stringify(sessionOptions(options, options.servername || options.host || 'localhost'))}`
  },
})

const Server = defineServer(TlsServer, 'secureConnection', { ALPNProtocols: ['http/1.1'] })

/** @type {{ module: any, protocol: string, port: number }} */
const HTTPS = { module: undefined, protocol: 'https:', port: 443 }

HTTPS.module = {
  Agent, Server, ...clientFunctions(HTTPS),
  globalAgent: new Agent({ keepAlive: true, timeout: 5000 }),
  /** @param {unknown[]} args */
  createServer: (...args) => new Server(...args),
}

export default HTTPS.module

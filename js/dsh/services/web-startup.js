// The `webStartup` service: how the page's server was started.
import WebServer from './web-server.js'

export default class WebStartup {
  /** qdsh opens the browser itself, so no plugin should. */
  openBrowser = false
  /** @type {string[]} */
  trustedHosts = []

  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    const { host, port } = new WebServer(ctx)
    this.host = host
    this.port = port
  }
}

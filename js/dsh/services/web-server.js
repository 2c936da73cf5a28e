// The `webServer` service.
import native from 'qdsh:native'
import { call } from '../../host/methods.js'
import { refuse } from '../../host/unsupported.js'
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'
import { addRoute, pluginOf } from '../web/routes.js'

/** @typedef {{ kind?: string, path: string, handler: (...args: any[]) => unknown }} Given */

/** @type {Set<{ transform: (html: string) => string }>} */
const taps = new Set()

export default class WebServer extends BuiltInService {
  host = '127.0.0.1'
  /** @type {number} 0 where routes are not served, which tells a plugin that there is nothing to proxy or link to. */
  port = call('routes.port')

  /** @param {Given} route As in dsh, any kind but `exact` is a prefix. */
  register(route) {
    return addRoute(this.ctx, { match: route.kind === 'exact' ? 'exact' : 'prefix', path: route.path, handler: route.handler?.bind?.(route) })
  }

  /** @param {Given} route */
  registerUpgrade(route) {
    return addRoute(this.ctx, { match: 'upgrade', path: route.path, handler: route.handler?.bind?.(route) })
  }

  /** @param {Given['handler']} handler */
  registerFallback(handler) {
    return addRoute(this.ctx, { match: 'fallback', path: '/*', handler })
  }

  /** @param {(html: string) => string} transform Only `applyIndexTaps` calls it. */
  tapIndex(transform) {
    if (this.port) native.warn(`${pluginOf(this.ctx)}: a plugin cannot change qdsh's page, so its tapIndex is not applied`)
    return this.ctx.effect(() => {
      const tap = { transform }
      taps.add(tap)
      return () => void taps.delete(tap)
    })
  }

  /** @param {string} html */
  applyIndexTaps(html) {
    return [...taps].reduce((changed, { transform }) => transform(changed), html)
  }
}

stubMembers(WebServer, 'webServer', 'collectIndexInjections renderIndex')

// In dsh these private tables hold the page's routes too, and a login plugin wraps their entries. Here that would leave
// the page unguarded, so it must not seem to succeed.
for (const table of ['exact', 'prefixes', 'upgrades']) {
  Object.defineProperty(WebServer.prototype, table, { get: () => refuse(`webServer.${table}`) })
}

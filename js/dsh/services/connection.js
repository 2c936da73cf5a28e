// The `connection` service: routes that take RPC calls, or a `Request`. Only loopback can reach them, so every `authority` is met.
import { stubMembers } from '../stubs.js'
import { fetchRoute } from '../web/fetch-route.js'
import { addRoute, admitted } from '../web/routes.js'
import { endpointIn, rpcRoute } from '../web/rpc.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Route } from '../web/routes.js' */
/** @import { RpcHandler } from '../web/rpc.js' */

const SHARED_CHANNEL = '/api'

export default class Connection {
  allowsRemoteAuthorities = false

  /** @param {Context} ctx */
  constructor(ctx) {
    /** @param {Route} route */
    const add = route => {
      const remove = addRoute(ctx, route)
      return async () => void remove()
    }
    this.rpc = {
      /** @type {(channel: string, handler: RpcHandler) => () => Promise<void>} */
      handle(channel, handler) {
        if (!/^\/[\w.~-]+$/.test(channel) || channel === SHARED_CHANNEL) throw new TypeError(`an RPC channel is /NAME, other than ${SHARED_CHANNEL}, and not ${JSON.stringify(channel)}`)
        return add({ match: 'prefix', kind: 'rpc', path: channel, handler: rpcRoute(channel, handler) })
      },
      /** @type {(channel: string, matches: (endpoint: string) => unknown, handler: RpcHandler) => () => Promise<void>} */
      intercept(channel, matches, handler) {
        if (channel !== SHARED_CHANNEL || typeof matches !== 'function') throw new TypeError(`rpc.intercept() takes the channel ${SHARED_CHANNEL}, and a function that chooses endpoints`)
        /** @param {string} path */
        const claims = path => {
          const endpoint = endpointIn(channel, path)
          return endpoint !== undefined && Boolean(matches(endpoint))
        }
        return add({ match: 'intercept', path: channel, claims, handler: rpcRoute(channel, handler) })
      },
    }
    this.fetch = {
      /** @param {import('../web/fetch-route.js').FetchRoute} route */
      register: route => add({ match: 'exact', kind: 'fetch', path: route.path, handler: fetchRoute(route) }),
    }
  }

  /**
   * The status with which to refuse a request, if any. One that a plugin's own server received has passed no check.
   * @param {{ headers: object }} request
   */
  requestRejection(request) {
    return admitted.has(request?.headers) ? undefined : 401
  }
}

stubMembers(Connection, 'connection', 'admit admitConnection authenticatedUrl authorizeIndex createPeer createSharedFetchHandler')

// Dispatchers that reach servers through an HTTP proxy, with CONNECT.
import { URL } from '../../../globals/url.js'
import http from '../../http.js'
import process from '../../process.js'
import { unsupported } from '../errors.js'
import { optionsOfUrl } from '../http/request.js'
import { Buffer } from '../stream/base.js'
import { Agent, buildConnector } from './agent.js'
import { Dispatcher } from './dispatcher.js'
import { errors } from './errors.js'

/** @import { Connector } from './agent.js' */
/** @import { Hop } from '../../../globals/fetch.js' */

/** @param {any} options @returns {Connector} */
function tunnel({ uri, token, auth, headers, proxyTls, requestTls, proxyTunnel, connectTimeout, headersTimeout = 300_000 }) {
  // The address may hold a password, so no message quotes it.
  if (!uri || !URL.canParse(`${uri}`)) throw new errors.InvalidArgumentError('The proxy needs a valid uri')
  const proxy = optionsOfUrl(new URL(`${uri}`))
  if (!/^https?:$/.test(proxy.protocol)) throw unsupported(`A ${proxy.protocol} proxy for undici`)
  if (proxyTunnel === false) throw unsupported('The option proxyTunnel: false of undici')
  const basic = auth ?? (proxy.auth && Buffer.from(proxy.auth).toString('base64'))
  const credentials = token ?? (basic && `Basic ${basic}`)
  const [toProxy, toServer] = [proxyTls, requestTls].map(options => buildConnector({ timeout: connectTimeout, ...options }))

  return (target, callback) => {
    const host = `${target.hostname.includes(':') ? `[${target.hostname}]` : target.hostname}:${target.port}`
    const request = http.request({
      method: 'CONNECT', path: host, timeout: headersTimeout,
      headers: { ...headers, host, ...(credentials && { 'proxy-authorization': credentials }) },
      createConnection: (/** @type {unknown} */ _, /** @type {any} */ done) => void toProxy(proxy, done),
    })
    request.on('timeout', () => request.destroy(new errors.HeadersTimeoutError('The proxy did not answer')))
    request.on('connect', (/** @type {any} */ { statusCode }, /** @type {any} */ socket) => {
      if (statusCode === 200) return target.protocol === 'https:' ? toServer({ ...target, httpSocket: socket }, callback) : callback(null, socket)
      socket.destroy()
      callback(new errors.RequestAbortedError(`Proxy response (${statusCode}) !== 200 when HTTP Tunneling`))
    })
    request.on('error', callback).end()
  }
}

export class ProxyAgent extends Agent {
  /** @param {any} given Options, or the proxy's address. */
  constructor(given) {
    const options = typeof given === 'string' || given instanceof URL ? { uri: given } : (given ?? {})
    super({ ...options, connect: tunnel(options) })
  }
}

/** An entry of `NO_PROXY` is `*`, or a host, with its subdomains and an optional port. @param {string} list @param {any} url */
function isExempt(list, { hostname, port, protocol }) {
  return list.toLowerCase().split(/[,\s]+/).filter(Boolean).some(entry => {
    const [, name, only] = /^(.*[^:]):(\d+)$/.exec(entry) ?? [entry, entry]
    const domain = name.replace(/^\*?\./, '')
    const matches = name === '*' || hostname === domain || hostname === `[${domain}]` || hostname.endsWith(`.${domain}`)
    return matches && (!only || only === (port || (protocol === 'https:' ? '443' : '80')))
  })
}

export class EnvHttpProxyAgent extends Dispatcher {
  #direct
  #plain
  #secure
  #exempt

  /** @param {any} [given] */
  constructor(given) {
    const { httpProxy, httpsProxy, noProxy, ...options } = given ?? {}
    super(options)
    const setting = (/** @type {string} */ name) => process.env[name] ?? process.env[name.toUpperCase()]
    const through = (/** @type {string | undefined} */ uri) => (uri ? new ProxyAgent({ ...options, uri }) : undefined)
    this.#direct = new Agent(options)
    this.#plain = through(httpProxy ?? setting('http_proxy')) ?? this.#direct
    this.#secure = through(httpsProxy ?? setting('https_proxy')) ?? this.#plain
    this.#exempt = () => noProxy ?? setting('no_proxy') ?? ''
  }

  /** @param {any} url */
  #choose(url) { return isExempt(this.#exempt(), url) ? this.#direct : url.protocol === 'https:' ? this.#secure : this.#plain }

  /** @param {any} url */
  _poolFor(url) { return this.#choose(url)._poolFor(url) }
  /** @param {Hop} hop */
  _send(hop) { return this.#choose(hop.url)._send(hop) }
  _release() { for (const agent of [this.#direct, this.#plain, this.#secure]) agent._release() }
}

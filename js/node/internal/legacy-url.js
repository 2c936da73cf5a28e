// `url.parse`, `url.format` and `url.resolve`, which older packages use. Unlike `URL`, they take relative addresses.
import native from 'qdsh:native'
import { URL } from '../../globals/url.js'
import querystring from '../querystring.js'
import { coded, string } from './errors.js'

const SLASHED = /^(https?|ftp|gopher|file|wss?):$/
const FIELDS = ['protocol', 'slashes', 'auth', 'host', 'port', 'hostname', 'hash', 'search', 'query', 'pathname', 'path', 'href']

export class Url {
  constructor() { for (const name of FIELDS) Reflect.set(this, name, null) }
  format() { return format(this) }
  /** @param {string} to */
  resolve(to) { return resolve(format(this), to) }
}

/** @param {any} url @param {string} authority @param {string} input */
function setAuthority(url, authority, input) {
  const [, auth, host, port] = /^(?:(.*)@)?(.*?)(?::(\d*))?$/s.exec(authority) ?? []
  const name = /^[ -~]*$/.test(host) ? host.toLowerCase() : native.domainToAscii(host)
  if (!/^(\[[\da-f:.]+\]|[^\s#%/:<>?@[\\\]^|]*)$/.test(name) || (host && !name)) throw Object.assign(coded('ERR_INVALID_URL', 'Invalid URL'), { input })
  Object.assign(url, { auth: auth === undefined ? null : decodeURIComponent(auth), port: port || null, host: name + (port ? `:${port}` : ''), hostname: name.replace(/^\[|\]$/g, '') })
}

/** @param {any} input @param {boolean} [parseQuery] @param {boolean} [slashesDenoteHost] @returns {any} */
export function parse(input, parseQuery, slashesDenoteHost) {
  if (input instanceof Url) return input
  const url = /** @type {any} */ (new Url())
  const text = string(input, 'url').trim().replace(/^[^?#]*/, start => start.replaceAll('\\', '/'))
  const [, scheme, body] = /^([a-z\d.+-]+:)?(.*)$/is.exec(text) ?? []
  let rest = body
  url.protocol = scheme?.toLowerCase() ?? null
  if (url.protocol !== 'javascript:') {
    if (rest.startsWith('//') && (scheme || slashesDenoteHost || /^\/\/[^@/]+@[^@/]+/.test(rest))) [url.slashes, rest] = [true, rest.slice(2)]
    if (url.slashes || (scheme && !SLASHED.test(url.protocol))) {
      const [authority] = /^[^/?#]*/.exec(rest) ?? ['']
      setAuthority(url, authority, input)
      rest = rest.slice(authority.length)
    }
    rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, character => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)
  }
  const [, pathname, search = null, hash = null] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(rest) ?? []
  Object.assign(url, { search, hash, pathname: pathname || (SLASHED.test(url.protocol) && url.hostname ? '/' : null) })
  url.query = parseQuery ? querystring.parse(search?.slice(1) ?? '') : (search?.slice(1) ?? null)
  url.path = (url.pathname ?? '') + (search ?? '') || null
  url.href = format(url)
  return url
}

/** @param {URL} given @param {Record<string, boolean>} options */
function formatModern(given, { auth = true, fragment = true, search = true, unicode = false }) {
  const url = Object.assign(new URL(given.href), !auth && { username: '', password: '' }, !fragment && { hash: '' }, !search && { search: '' })
  return unicode ? url.href.replace(url.hostname, native.domainToUnicode(url.hostname)) : url.href
}

/** @param {any} url @param {Record<string, boolean>} [options] @returns {string} */
export function format(url, options) {
  if (typeof url === 'string') return parse(url).href
  if (url instanceof URL) return formatModern(url, options ?? {})
  const prefixed = (/** @type {string} */ mark, /** @type {string | undefined} */ text) => (!text || text.startsWith(mark) ? (text ?? '') : mark + text)
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : ''
  const name = url.hostname?.includes(':') && !url.hostname.startsWith('[') ? `[${url.hostname}]` : url.hostname
  const address = url.host || (name ? name + (url.port ? `:${url.port}` : '') : '')
  const host = (address && url.auth ? `${encodeURIComponent(url.auth).replaceAll('%3A', ':')}@` : '') + address
  const hasSlashes = url.slashes || (SLASHED.test(protocol) && (host || protocol === 'file:'))
  const pathname = (url.pathname ?? '').replace(/[#?]/g, encodeURIComponent)
  const search = url.search || (url.query && typeof url.query === 'object' ? querystring.stringify(url.query) : '')
  return protocol + (hasSlashes ? `//${host}${prefixed('/', pathname)}` : host + pathname) + prefixed('?', search.replaceAll('#', '%23')) + prefixed('#', url.hash)
}

/** @param {string} from @param {string} to */
export function resolve(from, to) {
  const STAND_IN = 'relative://relative'
  const { href } = new URL(to, new URL(from, `${STAND_IN}/`))
  if (!href.startsWith(`${STAND_IN}/`)) return href.replace(/^relative:/, '')
  return href.slice(STAND_IN.length + (from.startsWith('/') || to.startsWith('/') ? 0 : 1))
}

/** @param {URL} url */
export function urlToHttpOptions(url) {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url
  const auth = (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` }
  return { protocol, hostname: hostname.replace(/^\[|\]$/g, ''), hash, search, pathname, path: pathname + search, href, ...(port && { port: Number(port) }), ...auth }
}

import native from 'qdsh:native'
import { coded } from '../node/internal/errors.js'

/** @param {unknown} value */
const text = value => `${value}`.toWellFormed()

/** Ties parameters to the URL that owns them. @type {WeakMap<URLSearchParams, (query: string) => void>} */
const owners = new WeakMap()
/** @type {(params: URLSearchParams, query: string) => void} */
let refill

export class URLSearchParams {
  /** @type {[string, string][]} */
  #pairs = []

  static {
    refill = (params, query) => {
      params.#pairs = native.parseQuery(query.replace(/^\?/, ''))
    }
  }

  /** @param {any} init */
  constructor(init = '') {
    if (typeof init !== 'object' || init === null) refill(this, text(init ?? ''))
    else {
      for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
        if (pair?.length !== 2) throw coded('ERR_INVALID_TUPLE', 'Each query pair must be [name, value]')
        this.append(pair[0], pair[1])
      }
    }
  }

  #changed() { owners.get(this)?.(this.toString()) }

  get size() { return this.#pairs.length }

  /** @param {string} name @param {unknown} value */
  append(name, value) {
    this.#pairs.push([text(name), text(value)])
    this.#changed()
  }

  /** @param {string} name @param {unknown} [value] */
  delete(name, value) {
    this.#pairs = this.#pairs.filter(([key, held]) => key !== text(name) || (value !== undefined && held !== text(value)))
    this.#changed()
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    const first = this.#pairs.findIndex(([key]) => key === text(name))
    this.#pairs = this.#pairs.filter(([key]) => key !== text(name))
    this.#pairs.splice(first < 0 ? this.size : first, 0, [text(name), text(value)])
    this.#changed()
  }

  sort() {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b))
    this.#changed()
  }

  /** @param {string} name */
  getAll(name) { return this.#pairs.filter(([key]) => key === text(name)).map(([, value]) => value) }
  /** @param {string} name */
  get(name) { return this.getAll(name)[0] ?? null }
  /** @param {string} name @param {unknown} [value] */
  has(name, value) { return this.getAll(name).some(held => value === undefined || held === text(value)) }
  /** @param {Function} visit @param {unknown} [self] */
  forEach(visit, self) { for (const [name, value] of this) visit.call(self, value, name, this) }
  entries() { return this.#pairs.map(pair => [...pair]).values() }
  keys() { return this.#pairs.map(([name]) => name).values() }
  values() { return this.#pairs.map(([, value]) => value).values() }
  [Symbol.iterator]() { return this.entries() }
  toString() { return native.formatQuery(this.#pairs) }
  get [Symbol.toStringTag]() { return 'URLSearchParams' }
}

/** @param {unknown} input @param {unknown} [base] */
const parse = (input, base) => native.parseUrl(text(input), base === undefined ? undefined : text(base))

/** @param {unknown} input @param {unknown} [base] */
function parseOrThrow(input, base) {
  const parts = parse(input, base)
  if (!parts) throw Object.assign(coded('ERR_INVALID_URL', 'Invalid URL'), { input: text(input) })
  return parts
}

export class URL {
  #parts
  /** @type {URLSearchParams | undefined} */
  #params

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) { this.#parts = parseOrThrow(input, base) }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base) { return Boolean(parse(input, base)) }
  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null }

  /** @param {string} part @param {unknown} value */
  #set(part, value) {
    this.#parts = part === 'href' ? parseOrThrow(value) : (native.updateUrl(this.href, part, text(value)) ?? this.#parts)
    if (this.#params) refill(this.#params, this.search)
  }

  get href() { return this.#parts.href }
  set href(value) { this.#set('href', value) }
  get protocol() { return this.#parts.protocol }
  set protocol(value) { this.#set('protocol', value) }
  get username() { return this.#parts.username }
  set username(value) { this.#set('username', value) }
  get password() { return this.#parts.password }
  set password(value) { this.#set('password', value) }
  get host() { return this.#parts.host }
  set host(value) { this.#set('host', value) }
  get hostname() { return this.#parts.hostname }
  set hostname(value) { this.#set('hostname', value) }
  get port() { return this.#parts.port }
  set port(value) { this.#set('port', value) }
  get pathname() { return this.#parts.pathname }
  set pathname(value) { this.#set('pathname', value) }
  get search() { return this.#parts.search }
  set search(value) { this.#set('search', value) }
  get hash() { return this.#parts.hash }
  set hash(value) { this.#set('hash', value) }
  get origin() { return this.#parts.origin }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams(this.search)
      owners.set(this.#params, query => this.#set('search', query))
    }
    return this.#params
  }

  toString() { return this.href }
  toJSON() { return this.href }
  get [Symbol.toStringTag]() { return 'URL' }
}

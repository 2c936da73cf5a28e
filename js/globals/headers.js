export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/

/** @param {unknown} name */
function toName(name) {
  if (!TOKEN.test(`${name}`)) throw new TypeError(`${JSON.stringify(`${name}`)} is not a valid header name`)
  return `${name}`.toLowerCase()
}

/** The message leaves the value out, since it may be an API key. @param {string} name @param {unknown} value */
function toValue(name, value) {
  const text = `${value}`.replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '')
  if (/[\r\n\u0100-\uffff]/.test(text) || text.includes('\0')) {
    throw new TypeError(`The value of the header ${name} has a line break, a null or a character outside Latin-1`)
  }
  return text
}

export class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map()

  /** @param {any} [init] */
  constructor(init) {
    for (const pair of init?.[Symbol.iterator] ? init : Object.entries(init ?? {})) {
      if (typeof pair === 'string' || pair.length !== 2) throw new TypeError('Each header must be a pair of a name and a value')
      this.append(pair[0], pair[1])
    }
  }

  get [Symbol.toStringTag]() { return 'Headers' }

  /** @param {string} name @param {unknown} value */
  append(name, value) { this.#values.set(toName(name), [...(this.#values.get(toName(name)) ?? []), toValue(name, value)]) }
  /** @param {string} name @param {unknown} value */
  set(name, value) { this.#values.set(toName(name), [toValue(name, value)]) }
  /** @param {string} name */
  get(name) { return this.#values.get(toName(name))?.join(toName(name) === 'cookie' ? '; ' : ', ') ?? null }
  /** @param {string} name */
  has(name) { return this.#values.has(toName(name)) }
  /** @param {string} name */
  delete(name) { this.#values.delete(toName(name)) }
  getSetCookie() { return [...(this.#values.get('set-cookie') ?? [])] }

  /** @param {(value: string, name: string, headers: Headers) => void} visit @param {unknown} [self] */
  forEach(visit, self) { for (const [name, value] of this) visit.call(self, value, name, this) }

  *entries() {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === 'set-cookie' ? this.getSetCookie() : [this.get(name) ?? '']) yield [name, value]
    }
  }
  *keys() { for (const [name] of this) yield name }
  *values() { for (const [, value] of this) yield value }
  [Symbol.iterator]() { return this.entries() }
}

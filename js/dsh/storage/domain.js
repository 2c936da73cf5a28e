// An open storage domain: a unit whose records are checked against schemas, and read without waiting.
import { messageOf, report } from '../../host/errors.js'
import { DomainError } from '../../packages/dsh-storage-domain.js'
import { notify } from '../notify.js'
import { Unit, putEntry } from './unit.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Entry } from './unit.js' */

/** The table of the global value, whose key is the same. */
const GLOBAL = ''

export class Domain {
  #ctx
  #spec
  #unit
  #onClosed
  /** @type {Map<string, Map<string, unknown>>} */
  #records
  /** @type {Map<string, object>} */
  #tables
  /** @type {Promise<void> | undefined} */
  #closing
  #isClosed = false

  /**
   * @param {Context} ctx
   * @param {any} spec
   * @param {() => void} onClosed
   */
  constructor(ctx, spec, onClosed) {
    const tables = Object.keys(spec.tables)
    this.#ctx = ctx
    this.#spec = spec
    this.#onClosed = onClosed
    /** @type {string} */
    this.name = spec.name
    this.#unit = new Unit({ ...spec, tables, hasGlobal: Boolean(spec.global) })
    this.#records = new Map([...tables, ...(spec.global ? [GLOBAL] : [])].map(table => [table, new Map()]))
    this.#tables = new Map(tables.map(table => [table, this.#makeTable(table)]))
    for (const entry of this.#unit.entries()) {
      const parsed = this.#parse(entry, spec.invalidRecords === 'backup-and-skip' && entry.table !== GLOBAL)
      if (parsed) this.#store(parsed)
    }
    this.#unit.onForeignChange = entry => {
      const parsed = this.#parse(entry, true)
      if (parsed) this.#commit(parsed)
    }
  }

  /** @param {Domain} domain Resolves when every write so far has ended. */
  static settled(domain) {
    return domain.#unit.settled()
  }

  get global() {
    if (!this.#spec.global) throw new Error(`the domain "${this.name}" declares no global`)
    return {
      get: () => this.#read(GLOBAL).get(GLOBAL) ?? this.#spec.global.initial,
      set: async (/** @type {unknown} */ value) => void (await this.#write(() => putEntry(GLOBAL, GLOBAL, value))),
    }
  }

  /** @param {string} name */
  table(name) {
    const table = this.#tables.get(name)
    if (!table) throw new Error(`the domain "${this.name}" declares no table "${name}"`)
    return table
  }

  close() {
    return (this.#closing ??= this.#unit.settled().then(() => {
      this.#isClosed = true
      this.#onClosed()
    }))
  }

  /** @param {string} table */
  #makeTable(table) {
    const read = () => this.#read(table)
    const records = /** @type {Map<string, unknown>} */ (this.#records.get(table))
    /** @type {(key: string, change: (current: any) => unknown) => Entry} */
    const updated = (key, change) => {
      if (!records.has(key)) throw new DomainError('missing-key', `the table "${table}" of the domain "${this.name}" has no record "${key}"`)
      return putEntry(table, key, change(records.get(key)))
    }
    return {
      get: (/** @type {string} */ key) => read().get(key),
      entries: () => [...read()].values(),
      keys: () => [...read().keys()].values(),
      get size() {
        return read().size
      },
      put: async (/** @type {string} */ key, /** @type {unknown} */ value) => void (await this.#write(() => putEntry(table, key, value))),
      delete: async (/** @type {string} */ key) => Boolean(await this.#write(() => (records.has(key) ? { table, key } : undefined))),
      update: async (/** @type {string} */ key, /** @type {(current: any) => unknown} */ change) => (await this.#write(() => updated(key, change)))?.value,
    }
  }

  /** @param {string} table */
  #read(table) {
    if (this.#isClosed) throw this.#closedError()
    this.#unit.refresh()
    return /** @type {Map<string, unknown>} */ (this.#records.get(table))
  }

  /** @param {() => Entry | undefined} decide */
  #write(decide) {
    if (this.#closing) throw this.#closedError()
    return this.#unit.write(decide, entry => this.#commit(entry))
  }

  #closedError() {
    return new DomainError('closed', `the domain "${this.name}" is closed`)
  }

  /** @type {(entry: Entry, maySkip: boolean) => Entry | undefined} Gives nothing for a table that is not declared. */
  #parse({ table, key, value }, maySkip) {
    if (!this.#records.has(table)) return undefined
    const schema = table === GLOBAL ? this.#spec.global.schema : this.#spec.tables[table].valueSchema
    try {
      return { table, key, value: value === undefined ? value : schema.parse(value) }
    } catch (cause) {
      const what = table === GLOBAL ? 'the global' : `the record "${key}" in the table "${table}"`
      const error = new DomainError('invalid-record', `${what} of the domain "${this.name}" does not fit its schema: ${messageOf(cause)}`, { detail: { table, key }, cause })
      if (!maySkip) throw error
      report(error, 'a stored record is skipped')
    }
  }

  /** @param {Entry} entry */
  #store({ table, key, value }) {
    const records = this.#records.get(table)
    return value === undefined ? records?.delete(key) : records?.set(key, value)
  }

  /** @param {Entry} entry */
  #commit(entry) {
    const { table, key, value } = entry
    if (!this.#store(entry)) return
    notify(this.#ctx, 'domain/changed', { domain: this.name, table, key, ...(value === undefined ? { operation: 'deleted' } : { operation: 'put', value }) })
  }
}

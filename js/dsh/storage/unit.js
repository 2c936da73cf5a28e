// A storage unit: tables of JSON records, held in memory and kept in a log that other processes append to as well.
// `src/services/storage.rs` has the locking.
import { report } from '../../host/errors.js'
import { call, request } from '../../host/methods.js'
import { StorageError, UNIT_NAME_RE } from '../../packages/dsh-storage.js'
import { readDshUnit } from './dsh-files.js'

/**
 * @typedef {object} Descriptor
 * @property {string} name
 * @property {number} version
 * @property {readonly string[]} tables
 * @property {boolean} hasGlobal
 * @property {string} [layout]
 * @property {readonly number[]} [compatibleVersions]
 */

/** @typedef {{ table: string, key: string, version?: number, value?: unknown }} Entry A line of the log. With no value it deletes. The global's table is ''. */

const FORMAT = 1
/** The log is rewritten when its dead lines are longer than both this and its live ones. */
const SLACK = 64 * 1024
/** Reads look for other processes' writes at most this often. */
const REFRESH_MS = 250

/** @param {Entry} entry */
const slotOf = ({ table, key }) => `${table}/${key}`

/** @param {Entry} entry */
const lineOf = entry => `${JSON.stringify(entry)}\n`

export class Unit {
  /** @type {(entry: Entry) => void} Called for what another process has written. */
  onForeignChange = () => {}
  #descriptor
  /** @type {{ path: string, dshPath: string, maxBytes: number }} */
  #file
  #cursor = { header: '', offset: 0 }
  /** @type {Map<string, string>} The line of each record, by slot. */
  #lines = new Map()
  #liveLength = 0
  #deadLength = 0
  #refreshedAt = performance.now()
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve()
  #isWriting = false

  /** @param {Descriptor} descriptor */
  constructor(descriptor) {
    const { name, version, tables } = (this.#descriptor = descriptor)
    const invalid = [name, ...tables].find(part => !UNIT_NAME_RE.test(part))
    if (invalid !== undefined) throw new StorageError('malformed-medium', `"${invalid}" cannot be the name of a storage unit or a table`)
    if (!Number.isInteger(version)) throw new TypeError(`the version of the storage unit "${name}" must be a whole number`)
    this.#file = call('storage.describe', name)
    this.#catchUp()
    if (this.#cursor.header) return
    const inherited = readDshUnit(this.#file.dshPath, descriptor, this.#file.maxBytes)
    this.#checkVersion(inherited.version, `${this.#file.dshPath}.json`)
    for (const entry of inherited.entries) this.#apply(entry, lineOf(entry))
  }

  /** @returns {Entry[]} */
  entries() {
    return Array.from(this.#lines.values(), line => JSON.parse(line)).filter(entry => this.#isReadable(entry))
  }

  /** Takes up what other processes have written. */
  refresh() {
    if (this.#isWriting || performance.now() - this.#refreshedAt < REFRESH_MS) return
    try {
      this.#catchUp()
    } catch (error) {
      report(error, `the storage unit "${this.#descriptor.name}" may be out of date`)
    }
  }

  /**
   * Writes, after all earlier writes, the entry that `decide` gives, if it gives one. `decide` sees the writes of every
   * process, and runs again if another gets in first.
   * @param {() => Entry | undefined} decide
   * @param {(entry: Entry) => void} [onWritten] Runs before the next write is decided.
   * @returns {Promise<Entry | undefined>}
   */
  write(decide, onWritten) {
    const written = this.#queue.then(async () => {
      for (;;) {
        this.#catchUp()
        const entry = decide()
        if (!entry) return undefined
        if (await this.#tryWrite(entry)) return onWritten?.(entry), entry
      }
    })
    this.#queue = written.catch(() => {})
    return written
  }

  /** Resolves when every write so far has ended. */
  async settled() {
    await this.#queue
  }

  /** @param {Entry} entry */
  async #tryWrite(entry) {
    const { name, version } = this.#descriptor
    const line = lineOf({ table: entry.table, key: entry.key, version, value: entry.value })
    const mayOverflow = this.#cursor.offset + 3 * line.length > this.#file.maxBytes
    // An append would take a header with no line end for a write that was cut off, and remove it.
    const isRewrite = !this.#cursor.header.endsWith('\n') || mayOverflow || this.#deadLength > Math.max(this.#liveLength, SLACK)
    const header = isRewrite ? `${JSON.stringify({ format: FORMAT, unit: { name, version }, id: crypto.randomUUID() })}\n` : null
    const lines = isRewrite ? [...new Map(this.#lines).set(slotOf(entry), entry.value === undefined ? '' : line).values()].join('') : line
    this.#isWriting = true
    const cursor = await request('storage.write', [name, this.#cursor, header, lines]).finally(() => (this.#isWriting = false))
    if (!cursor) return false
    this.#cursor = cursor
    this.#apply(entry, line)
    if (isRewrite) this.#deadLength = 0
    return true
  }

  /** @type {(entry: Entry, line: string) => void} */
  #apply(entry, line) {
    const [slot, isDeletion] = [slotOf(entry), entry.value === undefined]
    const replaced = this.#lines.get(slot)?.length ?? 0
    if (isDeletion) this.#lines.delete(slot)
    else this.#lines.set(slot, line)
    this.#liveLength += (isDeletion ? 0 : line.length) - replaced
    this.#deadLength += (isDeletion ? line.length : 0) + replaced
  }

  #catchUp() {
    this.#refreshedAt = performance.now()
    const { cursor, lines } = call('storage.read', [this.#descriptor.name, this.#cursor])
    const isRewritten = cursor.header !== this.#cursor.header
    if (isRewritten && cursor.header) this.#checkHeader(cursor.header)
    /** @type {[Entry, string][]} */
    const read = lines.split('\n').flatMap((/** @type {string} */ line) => (line.trim() ? [[this.#parseEntry(line), `${line}\n`]] : []))
    const before = isRewritten ? this.#lines : new Map()
    if (isRewritten) [this.#lines, this.#liveLength, this.#deadLength] = [new Map(), 0, 0]
    this.#cursor = cursor
    for (const [entry, line] of read) this.#apply(entry, line)

    const removed = [...before].filter(([slot]) => !this.#lines.has(slot)).map(([, line]) => ({ ...JSON.parse(line), value: undefined }))
    const current = read.filter(([entry, line]) => {
      const slot = slotOf(entry)
      return entry.value === undefined ? !this.#lines.has(slot) : this.#lines.get(slot) === line && before.get(slot) !== line
    })
    for (const entry of [...removed, ...current.map(([entry]) => entry)]) {
      this.onForeignChange(this.#isReadable(entry) ? entry : { ...entry, value: undefined })
    }
  }

  /** @param {string} line */
  #parse(line) {
    try {
      return JSON.parse(line)
    } catch {
      return undefined
    }
  }

  /** @param {string} line */
  #parseEntry(line) {
    const entry = this.#parse(line)
    if (typeof entry?.table === 'string' && typeof entry.key === 'string') return entry
    throw new StorageError('malformed-medium', `${this.#file.path} is damaged; mend or remove the line that starts with ${JSON.stringify(line.slice(0, 40))}`)
  }

  /** @param {string} line */
  #checkHeader(line) {
    const [{ format, unit }, { path }] = [this.#parse(line.trim()) ?? {}, this.#file]
    if (format > FORMAT) throw new StorageError('version-mismatch', `a newer qdsh wrote ${path}; upgrade to open it`)
    if (unit?.name !== this.#descriptor.name) throw new StorageError('malformed-medium', `${path} does not hold the storage unit "${this.#descriptor.name}"`)
    this.#checkVersion(unit.version, path)
  }

  /** @type {(stored: number, path: string) => void} In the layout `per-record`, each record's own version counts instead. */
  #checkVersion(stored, path) {
    const { version, layout } = this.#descriptor
    if (layout === 'per-record' || stored === version) return
    throw new StorageError('version-mismatch', `${path} holds version ${stored} of its data, and the plugin expects version ${version}`)
  }

  /** @param {Entry} entry Others stay in the log, for the version of the plugin that wrote them. */
  #isReadable({ version }) {
    return version === this.#descriptor.version || Boolean(this.#descriptor.compatibleVersions?.includes(version ?? -1))
  }
}

/** @type {(table: string, key: string, value: unknown) => Entry} */
export function putEntry(table, key, value) {
  if (value === undefined || typeof value === 'function' || typeof value === 'symbol') throw new TypeError('a stored value must be JSON data')
  return { table, key: checkedKey(key), value }
}

/** @param {unknown} key */
export function checkedKey(key) {
  if (typeof key !== 'string') throw new TypeError(`the key of a record must be a string, and not ${typeof key}`)
  return key
}

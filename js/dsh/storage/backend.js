// The storage backend `json`: units with no schemas, for plugins that go below `storageDomain`.
import { StorageError } from '../../packages/dsh-storage.js'
import { Unit, checkedKey, putEntry } from './unit.js'

/** @import { Descriptor, Entry } from './unit.js' */

/** @type {Map<string, { close(): Promise<void> }>} */
const units = new Map()

/** @param {Descriptor} descriptor */
async function open(descriptor) {
  const { name, tables, hasGlobal } = descriptor
  if (units.has(name)) throw new Error(`the storage unit "${name}" is already open`)
  const unit = new Unit(descriptor)
  /** @type {(decide: () => Entry | undefined) => Promise<void>} */
  const write = async decide => {
    if (units.get(name) !== handle) throw new StorageError('closed', `the storage unit "${name}" is closed`)
    await unit.write(decide)
  }
  /** @param {string} table */
  const declared = table => {
    if (table === '' ? hasGlobal : tables.includes(table)) return table
    throw new Error(`the storage unit "${name}" declares no ${table === '' ? 'global' : `table "${table}"`}`)
  }
  const handle = {
    async loadAll() {
      // A write of nothing waits for earlier ones, and takes up those of other processes.
      await write(() => undefined)
      const entries = unit.entries()
      const recordsOf = (/** @type {string} */ table) => Object.fromEntries(entries.filter(entry => entry.table === table).map(({ key, value }) => [key, value]))
      return { tables: Object.fromEntries(tables.map(table => [table, recordsOf(table)])), global: recordsOf('')[''] ?? null }
    },
    /** @type {(table: string, key: string, value: unknown) => Promise<void>} */
    putRecord: (table, key, value) => write(() => putEntry(declared(table), key, value)),
    /** @type {(table: string, key: string) => Promise<void>} */
    deleteRecord: (table, key) => write(() => ({ table: declared(table), key: checkedKey(key) })),
    /** @type {(value: unknown) => Promise<void>} */
    setGlobal: value => write(() => putEntry(declared(''), '', value)),
    async close() {
      if (units.get(name) === handle) units.delete(name)
      await unit.settled()
    },
  }
  units.set(name, handle)
  return handle
}

export const jsonBackend = {
  kv: { open },
  async close() {
    await Promise.all([...units.values()].map(unit => unit.close()))
  },
}

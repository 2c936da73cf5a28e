// Reads what dsh has stored for a unit. Its files are never written: dsh replaces them from memory, with no lock.
import native from 'qdsh:native'
import { messageOf } from '../../host/errors.js'
import { StorageError } from '../../packages/dsh-storage.js'

/** @import { Descriptor, Entry } from './unit.js' */

/** @type {(path: string, maxBytes: number) => any} */
function readJson(path, maxBytes) {
  const fs = native.load('node:fs')
  try {
    if (fs.statSync(path).size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes >> 20} MiB`)
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(path)))
  } catch (cause) {
    throw new StorageError('malformed-medium', `cannot read ${path}: ${messageOf(cause)}`, { cause })
  }
}

/** @param {unknown} value */
const isMap = value => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(path: string, name: string, maxBytes: number) => { version: number, entries: Entry[] }} */
function readSingle(path, name, maxBytes) {
  const { unit, tables, global = null } = readJson(path, maxBytes) ?? {}
  if (unit?.name !== name || typeof unit.version !== 'number' || !isMap(tables) || !Object.values(tables).every(isMap)) {
    throw new StorageError('malformed-medium', `${path} does not hold the storage unit "${name}"`)
  }
  const { version } = unit
  const entries = Object.entries(tables).flatMap(([table, records]) => Object.entries(records).map(([key, value]) => ({ table, key, version, value })))
  return { version, entries: global === null ? entries : [...entries, { table: '', key: '', version, value: global }] }
}

/** @type {(folder: string, tables: readonly string[], maxBytes: number) => Entry[]} */
function readPerRecord(folder, tables, maxBytes) {
  const [fs, { join }] = [native.load('node:fs'), native.load('node:path')]
  /** @type {(table: string, key: string, path: string) => Entry[]} */
  const read = (table, key, path) => {
    const { version, record } = fs.existsSync(path) ? (readJson(path, maxBytes) ?? {}) : /** @type {any} */ ({})
    return record === undefined ? [] : [{ table, key, version, value: record }]
  }
  const records = tables.flatMap(table => {
    /** @type {string[]} */
    const names = fs.existsSync(join(folder, table)) ? fs.readdirSync(join(folder, table)) : []
    return names.filter(name => name.endsWith('.json')).flatMap(name => read(table, name.slice(0, -'.json'.length), join(folder, table, name)))
  })
  return [...records, ...read('', '', join(folder, 'global.json'))]
}

/**
 * @param {string} path dsh's folder for the unit. Its single file has `.json` added.
 * @param {Descriptor} descriptor
 * @param {number} maxBytes
 */
export function readDshUnit(path, { name, version, tables, layout }, maxBytes) {
  const { existsSync } = native.load('node:fs')
  if (layout === 'per-record' && existsSync(path)) return { version, entries: readPerRecord(path, tables, maxBytes) }
  return existsSync(`${path}.json`) ? readSingle(`${path}.json`, name, maxBytes) : { version, entries: [] }
}

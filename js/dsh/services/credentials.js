// The `credentials` service: the API keys that model providers use, by name, and the sign-ins that plugins keep as records.
import native from 'qdsh:native'
import { call } from '../../host/methods.js'
import { credentialRef, isCredentialRefName, parseCredentialKey } from '../../packages/dsh-credentials.js'
import { isJsonValue } from '../../packages/dsh-util-values.js'
import { BuiltInService } from '../built-in-service.js'
import { notify } from '../notify.js'

/** @typedef {{ kind: string, key?: string, env?: Record<string, string>, payload?: unknown }} StoredRecord */

/** The lock is held while a token is refreshed over the network. */
const LOCK_WAIT_MS = 30_000

/** @type {Promise<unknown>} The latest write. They run one at a time, since each takes the file's lock. */
let lastWrite = Promise.resolve()

/** @type {<T>(write: () => T) => Promise<Awaited<T>>} */
function inTurn(write) {
  /** @type {Promise<any>} */
  const done = lastWrite.then(write)
  lastWrite = done.catch(() => {})
  return done
}

/** @param {unknown} value */
const isText = value => typeof value === 'string' && value !== ''

/** @param {StoredRecord} record dsh does not start if the file holds one of any other shape. */
function isRecord({ kind, payload, key, env, ...others }) {
  if (Object.keys(others).length > 0) return false
  if (kind === 'grant') return key === undefined && env === undefined && isJsonValue(payload)
  const isEnv = env === undefined || (env?.constructor === Object && Object.entries(env).every(([name, value]) => isCredentialRefName(name) && isText(value)))
  return kind === 'api-key' && payload === undefined && (key === undefined || isText(key)) && isEnv
}

/** @type {(key: string) => StoredRecord | undefined} */
const recordAt = key => call('credentials.records')[parseCredentialKey(key)]

export default class Credentials extends BuiltInService {
  /** @param {string} name */
  async resolve(name) {
    return call('credentials.resolve', credentialRef(name)) ?? undefined
  }

  /** @param {string} name */
  async describe(name) {
    const found = await this.resolve(name)
    return { configured: Boolean(found), ...(found && { source: found.source }), writable: found?.source !== 'env' }
  }

  /** @type {(name: string, value: string) => Promise<void>} */
  async set(name, value) {
    if (typeof value !== 'string' || !value.trim()) throw new TypeError(`the key for ${name} is empty; credentials.unset() removes one`)
    await this.#store(name, value)
  }

  /** @param {string} name */
  async unset(name) {
    await this.#store(name, null)
  }

  /**
   * @param {string} name
   * @param {string | null} value
   */
  async #store(name, value) {
    await inTurn(() => call('credentials.store', [credentialRef(name), value]))
    notify(this.ctx, 'credentials/reference-updated', name)
  }

  /** @param {string} key */
  async readRecord(key) {
    return recordAt(key)
  }

  /** @param {string} key */
  async describeRecord(key) {
    const record = recordAt(key)
    return { configured: Boolean(record), ...(record && { kind: record.kind }), writable: true }
  }

  async listRecords() {
    return Object.entries(call('credentials.records')).map(([key, record]) => ({ key, kind: record?.kind }))
  }

  /**
   * @param {string} key
   * @param {(current: StoredRecord | undefined) => Promise<StoredRecord | undefined>} change Returns `undefined` to keep the record.
   */
  modifyRecord(key, change) {
    return this.#underLock(async () => {
      const next = await change(recordAt(key))
      if (next === undefined) return recordAt(key)
      if (next === null || !isRecord(next)) throw new TypeError(`the record ${key} must be { kind: 'grant', payload } with JSON data, or { kind: 'api-key', key, env } with text`)
      this.#storeRecord(key, next)
      return next
    })
  }

  /** @param {string} key */
  async deleteRecord(key) {
    await this.#underLock(() => recordAt(key) !== undefined && this.#storeRecord(key, null))
  }

  /** @param {() => unknown} write */
  #underLock(write) {
    const [{ mkdirSync }, { dirname }, { withFileLock }] = ['node:fs', 'node:path', 'qdsh:packages/dsh-atomic-write.js'].map(name => native.load(name))
    const file = call('credentials.file')
    return inTurn(() => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
      return withFileLock(file, write, { waitMs: LOCK_WAIT_MS })
    })
  }

  /**
   * @param {string} key
   * @param {StoredRecord | null} record
   */
  #storeRecord(key, record) {
    call('credentials.storeRecord', [key, record])
    notify(this.ctx, 'credentials/record-updated', key)
  }
}

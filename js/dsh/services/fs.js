// The `fs` service.
import { call, request } from '../../host/methods.js'
import { toBytes } from '../../node/internal/codecs.js'
import { isInside, paths } from '../../node/internal/path.js'
import { WINDOWS } from '../../node/process.js'
import url from '../../node/url.js'
import { FsError } from '../../packages/dsh-fs.js'
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'
import { callerOf } from '../system/caller.js'

/** @import { Policy } from '../system/caller.js' */
/** @import { Target } from '../system/file-events.js' */

const STREAM_BYTES = 256 << 10

/** @param {any} error */
const asFsError = error => (error?.code?.startsWith?.('FS_') ? new FsError(error.message, error.code) : error)

/** @param {Target} target */
function checked(target) {
  if (typeof target?.targetKey !== 'string') throw new TypeError('fs takes a target, not a path; get one from `await fs.resolve(path)`')
  return { targetKey: target.targetKey, displayPath: target.displayPath ?? target.targetKey }
}

export default class Fs extends BuiltInService {
  /** @type {(method: string, target: Target, more: unknown[], signal?: AbortSignal, policy?: Policy) => Promise<any>} */
  async #ask(method, target, more, signal, policy) {
    try {
      return await request(`fs.${method}`, [callerOf(this.ctx, policy), checked(target), ...more], signal)
    } catch (error) {
      throw signal?.aborted ? new FsError(`"${target.displayPath}": the operation was aborted`, 'FS_ABORTED') : asFsError(error)
    }
  }

  /** @type {(path: string, cwd?: string) => string} On Unix the OS resolves `..`, since it may come after a symlink. */
  #absolute(path, cwd) {
    if (typeof path !== 'string' || !path.trim()) throw new FsError('the path is empty', 'FS_NOT_FOUND')
    if (path.startsWith('~')) path = call('fs.expandTilde', path)
    if (!WINDOWS && paths.isAbsolute(path)) return path
    const base = paths.resolve(call('fs.base', callerOf(this.ctx)), cwd ?? '')
    return WINDOWS ? paths.resolve(base, path) : `${base}/${path}`
  }

  get sandboxMode() {
    return call('sandboxPolicy.resolve', callerOf(this.ctx)).mode
  }

  /** @type {(path: string, options?: { cwd?: string, signal?: AbortSignal }) => Promise<Target>} */
  async resolve(path, { cwd, signal } = {}) {
    const targetKey = this.#absolute(path, cwd)
    const displayPath = paths.resolve(targetKey)
    return { targetKey: await this.#ask('resolve', { targetKey, displayPath }, [], signal), displayPath }
  }

  /** @param {Target} target */
  processPath(target) {
    return checked(target).targetKey
  }

  /** @param {string} path */
  processPathFromHostPath(path) {
    return paths.isAbsolute(path) ? paths.resolve(path) : undefined
  }

  /** @param {Target} target */
  fileUrl(target) {
    return url.pathToFileURL(this.processPath(target)).href
  }

  /** @type {(parent: Target, child: Target) => boolean} */
  contains(parent, child) {
    return isInside(this.processPath(parent), this.processPath(child))
  }

  /** @type {(target: Target, signal?: AbortSignal) => Promise<any>} */
  async stat(target, signal) {
    return (await this.#ask('stat', target, [], signal)) ?? undefined
  }

  /** @type {(path: string, options?: { cwd?: string }, signal?: AbortSignal) => Promise<object | undefined>} */
  async lstat(path, { cwd } = {}, signal = undefined) {
    const targetKey = this.#absolute(path, cwd)
    const [info, isLink] = (await this.#ask('lstat', { targetKey, displayPath: path }, [], signal)) ?? []
    return isLink ? { ...info, type: 'symlink' } : info
  }

  /** @type {(target: Target, signal?: AbortSignal) => Promise<string>} */
  readText(target, signal) {
    return this.#ask('readText', target, [], signal)
  }

  /** @type {(target: Target, signal?: AbortSignal) => Promise<AsyncIterable<string>>} */
  async streamText(target, signal) {
    const decoder = new TextDecoder('utf-8', { fatal: true })
    /** @param {Uint8Array} bytes */
    function decode(bytes) {
      try {
        if (!bytes.includes(0)) return decoder.decode(bytes, { stream: bytes.length > 0 })
      } catch {}
      throw new FsError(`"${target.displayPath}": it is not UTF-8 text`, 'FS_NOT_TEXT')
    }
    /** @param {Fs} fs */
    async function* chunks(fs) {
      for (let offset = 0; ; ) {
        const bytes = await fs.readByteRange(target, { offset, length: STREAM_BYTES }, signal)
        const text = decode(bytes)
        if (text) yield text
        if (bytes.length === 0) return
        offset += bytes.length
      }
    }
    return chunks(this)
  }

  /** @type {(target: Target, range: { offset: number, length: number }, signal?: AbortSignal) => Promise<Uint8Array>} */
  async readByteRange(target, range, signal) {
    return toBytes(await this.#ask('readByteRange', target, [range], signal), 'base64')
  }

  /** @type {(target: Target, signal?: AbortSignal, maxBytes?: number) => Promise<Uint8Array>} */
  async readBytes(target, signal, maxBytes = Infinity) {
    const bytes = await this.readByteRange(target, { offset: 0, length: Math.min(Math.floor(maxBytes) + 1, Number.MAX_SAFE_INTEGER) }, signal)
    if (bytes.length > maxBytes) throw new FsError(`"${target.displayPath}": it is larger than ${maxBytes} bytes`, 'FS_TOO_LARGE')
    return bytes
  }

  /** @type {(target: Target, signal?: AbortSignal) => Promise<object[]>} */
  async listDir(target, signal) {
    /** @type {{ name: string, targetKey: string, info: any }[]} */
    const entries = await this.#ask('listDir', target, [], signal)
    return entries.map(({ name, targetKey, info }) => ({
      name,
      type: info?.type ?? 'other',
      target: { targetKey, displayPath: paths.join(checked(target).displayPath, name) },
      ...(info && { version: info.version }),
      ...(info?.type === 'file' && { size: info.size }),
    }))
  }

  /** @type {(target: Target, content: string, expected?: object, signal?: AbortSignal, policy?: Policy) => Promise<object>} */
  writeText(target, content, expected, signal, policy) {
    return this.#ask('writeText', target, [content, expected], signal, policy)
  }

  /** @type {(target: Target, edit: object, expected?: { version: string }, signal?: AbortSignal, policy?: Policy) => Promise<object>} */
  async editText(target, edit, expected, signal, policy) {
    const expect = expected && { kind: 'replaceIfVersion', version: expected.version }
    const { version, before, after } = await this.#ask('editText', target, [edit, expect], signal, policy)
    return { version, before, after }
  }
}

stubMembers(Fs, 'fs', 'watch')

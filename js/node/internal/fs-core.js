// What the parts of `node:fs` share: arguments, errors and the classes of results.
import native from 'qdsh:native'
import { codec } from './codecs.js'
import { coded, wrongType } from './errors.js'

export const constants = {
  ...native.openFlags(),
  F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4,
  COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2,
  S_IFMT: 0o170000, S_IFREG: 0o100000, S_IFDIR: 0o40000, S_IFCHR: 0o20000, S_IFBLK: 0o60000,
  S_IFIFO: 0o10000, S_IFLNK: 0o120000, S_IFSOCK: 0o140000,
  S_IRWXU: 0o700, S_IRUSR: 0o400, S_IWUSR: 0o200, S_IXUSR: 0o100,
  S_IRWXG: 0o70, S_IRGRP: 0o40, S_IWGRP: 0o20, S_IXGRP: 0o10,
  S_IRWXO: 0o7, S_IROTH: 0o4, S_IWOTH: 0o2, S_IXOTH: 0o1,
}

/** @param {any} path @returns {string} */
export function toPath(path) {
  if (path instanceof Uint8Array) return toPath(native.decodeUtf8(path))
  if (path?.href) return toPath(native.load('node:url').fileURLToPath(path.href))
  if (typeof path !== 'string') throw wrongType('path', 'a string, a Buffer or a URL', path)
  if (path.includes('\0')) throw coded('ERR_INVALID_ARG_VALUE', 'A path must have no null bytes')
  return path
}

/** @param {any} options An object, an encoding or nothing. */
export const toOptions = options => (typeof options === 'string' ? { encoding: options } : (options ?? {}))

/** @param {number | string} mode */
export const toMode = mode => (typeof mode === 'string' ? Number.parseInt(mode, 8) : mode)

/** @param {unknown} time A date, or seconds. */
export const toSeconds = time => Number(time) / (time instanceof Date ? 1000 : 1)

/** -1 leaves a file's user or group as it is. @param {number} id */
export const toOwner = id => (id === -1 ? undefined : id)

/** @param {Uint8Array} bytes @param {string | null} [encoding] @returns {any} */
export const decoded = (bytes, encoding) =>
  encoding && encoding !== 'buffer' ? codec(encoding).decode(bytes) : native.load('node:buffer').Buffer.from(bytes.buffer)

/** Formats the error of a failed system call as Node does. @param {any} error @param {string} syscall @param {string[]} paths */
export function systemError(error, syscall, ...paths) {
  if (!error?.errno) return error
  const [path, dest] = paths
  const message = `${error.code}: ${error.message}, ${syscall} ${paths.map(name => `'${name}'`).join(' -> ')}`
  return Object.assign(error, { message: message.trimEnd(), syscall }, path !== undefined && { path }, dest && { dest })
}

/** Calls the native function `syscall` with paths, then other arguments. @param {string} syscall @param {unknown[]} targets @param {unknown[]} rest */
export function call(syscall, targets, ...rest) {
  const paths = targets.map(toPath)
  try {
    return Reflect.get(native, syscall)(...paths, ...rest)
  } catch (error) {
    throw systemError(error, syscall, ...paths)
  }
}

/** @param {string} name @param {number} fd @param {unknown[]} rest */
export function callOnFile(name, fd, ...rest) {
  if (typeof fd !== 'number') throw wrongType('fd', 'a number', fd)
  try {
    return Reflect.get(native, name)(fd, ...rest)
  } catch (error) {
    throw systemError(error, name === 'readToEnd' ? 'read' : name)
  }
}

class Entry {
  #type

  /** @param {number} mode */
  constructor(mode) { this.#type = mode & constants.S_IFMT }

  isFile() { return this.#type === constants.S_IFREG }
  isDirectory() { return this.#type === constants.S_IFDIR }
  isSymbolicLink() { return this.#type === constants.S_IFLNK }
  isFIFO() { return this.#type === constants.S_IFIFO }
  isSocket() { return this.#type === constants.S_IFSOCK }
  isBlockDevice() { return this.#type === constants.S_IFBLK }
  isCharacterDevice() { return this.#type === constants.S_IFCHR }
}

export class Stats extends Entry {
  /** @param {Record<string, any>} fields `ino` may be text, since on Windows it needs 64 bits. @param {{ bigint?: boolean }} [options] */
  constructor(fields, options) {
    super(fields.mode)
    const times = ['atime', 'mtime', 'ctime', 'birthtime']
    Object.assign(this, fields, { ino: Number(fields.ino) })
    if (options?.bigint) {
      for (const [name, value] of Object.entries(fields)) Reflect.set(this, name, BigInt(name === 'ino' ? value : Math.floor(value)))
      for (const name of times) Reflect.set(this, `${name}Ns`, BigInt(Math.round(fields[`${name}Ms`] * 1000)) * 1000n)
    }
    for (const name of times) Reflect.set(this, name, new Date(Math.round(fields[`${name}Ms`])))
  }
}

export class Dirent extends Entry {
  /** @param {string} name @param {number} mode @param {string} parentPath */
  constructor(name, mode, parentPath) {
    super(mode)
    this.name = name
    this.parentPath = parentPath
    this.path = parentPath
  }
}

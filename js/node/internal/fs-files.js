// The operations on a file's content, in their synchronous form.
import native from 'qdsh:native'
import { toBytes } from './codecs.js'
import { aborted, coded } from './errors.js'
import { Stats, call, callOnFile, decoded, toMode, toOptions, toOwner, toSeconds } from './fs-core.js'

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = native.openFlags()
/** @type {Record<string, number>} */
const FLAG_LETTERS = { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND, x: O_EXCL, s: O_SYNC, '+': 0 }

/** @param {string | number} flag */
function toFlags(flag) {
  if (typeof flag === 'number') return flag
  if (!/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flag)) throw coded('ERR_INVALID_ARG_VALUE', `Unknown file flag: ${flag}`)
  const access = flag.endsWith('+') ? O_RDWR : flag.includes('r') ? 0 : O_WRONLY
  return [...flag].reduce((flags, letter) => flags | FLAG_LETTERS[letter], access)
}

/** @param {any} position */
const toPosition = position => (position === null || !(position >= 0) ? undefined : Number(position))

/** @type {(path: unknown, flag?: string | number, mode?: number) => number} */
export const open = (path, flag, mode) => call('open', [path], toFlags(flag ?? 'r'), toMode(mode ?? 0o666))
/** @param {number} fd */
export const close = fd => callOnFile('close', fd)
/** @param {number} fd @param {object} [options] */
export const fstat = (fd, options) => new Stats(callOnFile('fstat', fd), options)
/** @param {number} fd */
export const fsync = fd => callOnFile('fsync', fd)
export const fdatasync = fsync
/** @param {number} fd */
export const ftruncate = (fd, length = 0) => callOnFile('ftruncate', fd, length)
/** @param {number} fd @param {number} mode */
export const fchmod = (fd, mode) => callOnFile('fchmod', fd, toMode(mode))
/** @param {number} fd @param {number} user @param {number} group */
export const fchown = (fd, user, group) => callOnFile('fchown', fd, toOwner(user), toOwner(group))
/** @param {number} fd @param {unknown[]} times */
export const futimes = (fd, ...times) => callOnFile('futime', fd, ...times.map(toSeconds))

/** @template T @param {any} file A path, a descriptor or a handle. @param {any} options @param {string} flag @param {(fd: number) => T} use */
function withFile(file, options, flag, use) {
  if (options.signal?.aborted) throw aborted(options.signal)
  if (typeof (file?.fd ?? file) === 'number') return use(file.fd ?? file)
  const fd = open(file, options.flag ?? flag, options.mode)
  try {
    return use(fd)
  } finally {
    close(fd)
  }
}

/** @param {any[]} range An offset, a length and a position, or an object of them. */
const toRange = ([first, length, position]) => (typeof first === 'object' && first ? first : { offset: first ?? 0, length, position })

/** @param {number} fd @param {ArrayBufferView} buffer @param {any[]} range */
export function read(fd, buffer, ...range) {
  const { offset = 0, length, position } = toRange(range)
  const target = toBytes(buffer).subarray(offset)
  if (length > target.length) throw coded('ERR_OUT_OF_RANGE', `The length ${length} is out of range`, RangeError)
  const bytes = callOnFile('read', fd, length ?? target.length, toPosition(position))
  target.set(bytes)
  return bytes.length
}

/** @param {number} fd @param {Uint8Array} bytes @param {unknown} [position] */
function writeBytes(fd, bytes, position) {
  if (fd !== 1 && fd !== 2) callOnFile('write', fd, bytes, toPosition(position))
  else if (native.program) native.program.write(fd, bytes)
  else native.print(native.decodeUtf8(bytes))
  return bytes.length
}

/** @param {number} fd @param {unknown} data @param {any[]} rest A range, or for a string a position and an encoding. */
export function write(fd, data, ...rest) {
  if (typeof data === 'string') return writeBytes(fd, toBytes(data, rest[1]), rest[0])
  const { offset = 0, length, position } = toRange(rest)
  return writeBytes(fd, toBytes(data).subarray(offset).subarray(0, length ?? undefined), position)
}

/** @param {Function} transfer @returns {(fd: number, buffers: ArrayBufferView[], position?: number) => number} */
const vectored = transfer => (fd, buffers, position) =>
  buffers.reduce((count, buffer) => count + transfer(fd, buffer, { position: toPosition(position) === undefined ? null : Number(position) + count }), 0)
export const readv = vectored(read)
export const writev = vectored(write)

/** @param {unknown} file @param {unknown} [given] */
export function readFile(file, given) {
  const options = toOptions(given)
  return decoded(withFile(file, options, 'r', fd => callOnFile('readToEnd', fd)), options.encoding)
}

/** @param {string} flag @returns {(file: unknown, data: unknown, options?: unknown) => void} */
const writer = flag => (file, data, given) => {
  const options = toOptions(given)
  const bytes = toBytes(data, options.encoding)
  withFile(file, options, flag, fd => {
    writeBytes(fd, bytes)
    if (options.flush) fsync(fd)
  })
}
export const writeFile = writer('w')
export const appendFile = writer('a')

/** @param {unknown} path */
export const truncate = (path, length = 0) => withFile(path, {}, 'r+', fd => ftruncate(fd, length))

// The operations on names and folders, in their synchronous form.
import native from 'qdsh:native'
import { coded, unsupported } from './errors.js'
import { Dirent, Stats, call, constants, decoded, toMode, toOptions, toOwner, toPath, toSeconds } from './fs-core.js'
import { close, open } from './fs-files.js'
import { isInside, paths } from './path.js'

/** @param {string} name @param {unknown} options */
const encoded = (name, options) => decoded(native.encodeUtf8(name), toOptions(options).encoding ?? 'utf8')

/** @param {string} syscall @returns {(path: unknown, options?: any) => any} */
const statFunction = syscall => (path, options) => {
  try {
    return new Stats(call(syscall, [path]), options)
  } catch (/** @type {any} */ error) {
    if (options?.throwIfNoEntry === false && ['ENOENT', 'ENOTDIR'].includes(error.code)) return undefined
    throw error
  }
}
export const stat = statFunction('stat')
export const lstat = statFunction('lstat')
const IF_PRESENT = { throwIfNoEntry: false }

/** @param {unknown} path */
export const access = (path, mode = 0) => call('access', [path], mode)
/** @param {unknown} path */
export const unlink = path => call('unlink', [path])
/** @param {unknown} from @param {unknown} to */
export const rename = (from, to) => call('rename', [from, to])
/** @param {unknown} from @param {unknown} to */
export const link = (from, to) => call('link', [from, to])
/** @param {unknown} target @param {unknown} path @param {unknown} [kind] Only Windows uses it. */
export const symlink = (target, path, kind) => call('symlink', [target, path], typeof kind === 'string' ? kind : undefined)
/** @param {unknown} path @param {unknown} [options] */
export const readlink = (path, options) => encoded(call('readlink', [path]), options)
/** @param {unknown} path @param {unknown} [options] */
export const realpath = (path, options) => encoded(call('realpath', [toPath(path) || '.']), options)
/** @param {unknown} path @param {number} mode */
export const chmod = (path, mode) => call('chmod', [path], toMode(mode))
/** @param {unknown} path @param {unknown[]} times */
export const utimes = (path, ...times) => call('utime', [path], ...times.map(toSeconds))
/** @param {unknown} path @param {number} user @param {number} group */
export const chown = (path, user, group) => call('chown', [path], toOwner(user), toOwner(group))
/** @param {unknown} path @param {number} user @param {number} group */
export const lchown = (path, user, group) => call('lchown', [path], toOwner(user), toOwner(group))

/** @param {unknown} from @param {unknown} to */
export function copyFile(from, to, mode = 0) {
  if (mode & constants.COPYFILE_EXCL) close(open(to, 'wx', stat(from).mode & 0o777))
  call('copyfile', [from, to])
}

/** @param {unknown} path @param {any} [options] @returns {string | undefined} The first folder made, if recursive. */
export function mkdir(path, options) {
  const { recursive = false, mode = 0o777 } = typeof options === 'object' ? (options ?? {}) : { mode: options }
  try {
    call('mkdir', [path], toMode(mode))
    return recursive ? toPath(path) : undefined
  } catch (/** @type {any} */ error) {
    // Windows answers EPERM for the root of a drive.
    const mayExist = error.code === 'EEXIST' || (error.code === 'EPERM' && stat(path, IF_PRESENT))
    if (recursive && mayExist && stat(path).isDirectory()) return undefined
    const parent = paths.dirname(toPath(path))
    if (!recursive || error.code !== 'ENOENT' || parent === toPath(path) || stat(parent, IF_PRESENT)) throw error
    const first = mkdir(parent, options)
    const last = mkdir(path, options)
    return first ?? last
  }
}

/** @param {unknown} prefix @param {unknown} [options] @returns {string} */
export function mkdtemp(prefix, options) {
  const path = toPath(prefix) + Math.floor(Math.random() * 36 ** 6).toString(36).padStart(6, '0')
  try {
    mkdir(path, 0o700)
  } catch (/** @type {any} */ error) {
    if (error.code === 'EEXIST') return mkdtemp(prefix, options)
    throw Object.assign(error, { syscall: 'mkdtemp' })
  }
  return encoded(path, options)
}

/** @param {unknown} path @param {unknown} [given] */
export function readdir(path, given) {
  const options = toOptions(given)
  const [root, folders, entries] = [toPath(path), [''], /** @type {any[]} */ ([])]
  for (const folder of folders) {
    const parent = folder ? paths.join(root, folder) : root
    for (const name of call('scandir', [parent])) {
      const relative = folder ? folder + paths.sep + name : name
      // An entry may be deleted after the folder was listed.
      const stats = (options.withFileTypes || options.recursive) && lstat(parent + paths.sep + name, IF_PRESENT)
      if (stats === undefined && (options.withFileTypes || options.recursive)) continue
      entries.push(options.withFileTypes ? new Dirent(name, stats.mode, parent) : encoded(relative, options))
      if (options.recursive && stats.isDirectory()) folders.push(relative)
    }
  }
  return entries
}

/** The folder is read at once, so there is nothing to close. @param {unknown} path @param {object} [options] */
export function opendir(path, options) {
  const entries = readdir(path, { ...options, withFileTypes: true }).values()
  const readSync = () => entries.next().value ?? null
  return {
    path: toPath(path),
    readSync,
    read: async () => readSync(),
    closeSync() {},
    async close() {},
    async *[Symbol.asyncIterator]() { yield* entries },
  }
}

/** @param {unknown} path */
export function rm(path, { force = false, recursive = false } = {}) {
  const stats = lstat(path, { throwIfNoEntry: !force })
  if (!stats) return
  if (!stats.isDirectory()) unlink(path)
  else if (recursive) call('rm', [path])
  else throw Object.assign(coded('ERR_FS_EISDIR', `Path is a directory: ${path}`, Error), { syscall: 'rm', path: toPath(path) })
}

/** @param {unknown} path @param {{ recursive?: boolean }} [options] */
export const rmdir = (path, options) => call(options?.recursive ? 'rm' : 'rmdir', [path])

/** @param {unknown} source @param {unknown} target @param {any} options */
export function cp(source, target, options = {}) {
  const [from, to] = [toPath(source), toPath(target)]
  const wanted = options.filter ? options.filter(from, to) : true
  if (wanted instanceof Promise) throw unsupported('An asynchronous filter in node:fs.cp')
  if (!wanted) return
  const stats = (options.dereference ? stat : lstat)(from)
  if (isInside(from, to)) {
    throw coded('ERR_FS_CP_EINVAL', `Cannot copy ${from} into itself`, Error)
  }
  if (stats.isDirectory()) {
    if (!options.recursive) throw coded('ERR_FS_EISDIR', `Copying the directory ${from} needs the recursive option`, Error)
    const made = mkdir(to, { recursive: true })
    for (const name of readdir(from)) cp(paths.join(from, name), paths.join(to, name), options)
    if (made) chmod(to, stats.mode)
    return
  }
  const existing = lstat(to, IF_PRESENT)
  if (existing && options.force === false) {
    if (options.errorOnExist) throw coded('ERR_FS_CP_EEXIST', `${to} already exists`, Error)
    return
  }
  mkdir(paths.dirname(to), { recursive: true })
  if (stats.isSymbolicLink()) {
    if (existing?.isSymbolicLink()) unlink(to)
    symlink(options.verbatimSymlinks ? readlink(from) : paths.resolve(paths.dirname(from), readlink(from)), to)
    return
  }
  if (existing?.isSymbolicLink() && !options.dereference) unlink(to)
  copyFile(from, to, options.mode)
  if (options.preserveTimestamps) utimes(to, stats.atime, stats.mtime)
}

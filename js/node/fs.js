// Every operation runs at once on this thread; the callback and promise forms only report later.
import promises from './fs/promises.js'
import { wrongType } from './internal/errors.js'
import { Dirent, Stats, constants } from './internal/fs-core.js'
import * as files from './internal/fs-files.js'
import * as paths from './internal/fs-paths.js'
import { lazyClass, lazyFunctions } from './internal/lazy.js'

/** @param {unknown} path */
function existsSync(path) {
  try {
    paths.access(path)
    return true
  } catch {
    return false
  }
}

/** @param {string} name @param {Function} operation */
const withCallback = (name, operation) => (/** @type {any[]} */ ...args) => {
  const callback = name === 'close' && args.length === 1 ? () => {} : args.pop()
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
  const buffer = /^(read|write)v?$/.test(name) ? [args[1]] : []
  try {
    const result = operation(...args)
    queueMicrotask(() => callback(null, result, ...buffer))
  } catch (error) {
    queueMicrotask(() => callback(error))
  }
}

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom')
const { F_OK, R_OK, W_OK, X_OK } = constants

/** @type {Record<string, any>} */
const fs = {
  constants, F_OK, R_OK, W_OK, X_OK, Dirent, Stats, promises, existsSync,
  ...lazyFunctions('internal/fs-watch.js', 'watch watchFile unwatchFile'),
  /** @param {unknown} path @param {(exists: boolean) => void} callback */
  exists: (path, callback) => void Promise.resolve(existsSync(path)).then(callback),
}
for (const [name, operation] of Object.entries({ ...files, ...paths })) {
  fs[`${name}Sync`] = operation
  fs[name] = withCallback(name, operation)
}
// Streams are compiled only for a plugin that uses one.
for (const name of ['ReadStream', 'WriteStream']) {
  const Class = (fs[name] = fs[`File${name}`] = lazyClass('internal/fs-streams.js', name))
  fs[`create${name}`] = (/** @type {unknown[]} */ ...args) => Reflect.construct(Class, args)
}
fs.exists[PROMISIFIED] = async (/** @type {unknown} */ path) => existsSync(path)
for (const [name, count] of Object.entries({ read: 'bytesRead', readv: 'bytesRead', write: 'bytesWritten', writev: 'bytesWritten' })) {
  fs[name][PROMISIFIED] = async (/** @type {unknown[]} */ ...args) => ({ [count]: fs[`${name}Sync`](...args), [name.endsWith('v') ? 'buffers' : 'buffer']: args[1] })
}
for (const realpath of [fs.realpath, fs.realpathSync]) realpath.native = realpath

export default fs

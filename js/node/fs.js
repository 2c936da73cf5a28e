// Every operation runs at once on this thread; the callback and promise forms only report later.
import native from 'qdsh:native'
import promises from './fs/promises.js'
import { wrongType } from './internal/errors.js'
import { Dirent, Stats, constants } from './internal/fs-core.js'
import * as files from './internal/fs-files.js'
import * as paths from './internal/fs-paths.js'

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
  const buffer = name === 'read' || name === 'write' ? [args[1]] : []
  new Promise(resolve => resolve(operation(...args))).then(result => callback(null, result, ...buffer), callback)
}

const { F_OK, R_OK, W_OK, X_OK } = constants

/** @type {Record<string, any>} */
const fs = {
  constants, F_OK, R_OK, W_OK, X_OK, Dirent, Stats, promises, existsSync,
  /** @param {unknown} path @param {(exists: boolean) => void} callback */
  exists: (path, callback) => void Promise.resolve(existsSync(path)).then(callback),
}
for (const [name, operation] of Object.entries({ ...files, ...paths })) {
  fs[`${name}Sync`] = operation
  fs[name] = withCallback(name, operation)
}
// Streams are compiled only for a plugin that uses one.
for (const name of ['ReadStream', 'WriteStream']) {
  fs[`create${name}`] = (/** @type {unknown[]} */ ...args) => new (native.load('qdsh:node/internal/fs-streams.js')[name])(...args)
}
for (const realpath of [fs.realpath, fs.realpathSync]) realpath.native = realpath

export default fs

import native from 'qdsh:native'
import { constants, decoded } from '../internal/fs-core.js'
import * as files from '../internal/fs-files.js'
import * as paths from '../internal/fs-paths.js'

class FileHandle {
  /** @param {number} fd */
  constructor(fd) { this.fd = fd }

  /** @param {any} [first] A buffer, or options that may hold one. @param {any[]} range */
  async read(first, ...range) {
    const direct = ArrayBuffer.isView(first)
    const buffer = direct ? first : (first?.buffer ?? decoded(new Uint8Array(16384)))
    return { bytesRead: files.read(this.fd, buffer, ...(direct ? range : [first])), buffer }
  }

  /** @param {unknown} buffer @param {any[]} rest */
  async write(buffer, ...rest) { return { bytesWritten: files.write(this.fd, buffer, ...rest), buffer } }

  /** @param {object} [options] */
  createReadStream(options) { return native.load('node:fs').createReadStream(null, { ...options, fd: this }) }

  /** @param {object} [options] */
  createWriteStream(options) { return native.load('node:fs').createWriteStream(null, { ...options, fd: this }) }

  /** @param {object} [options] */
  readLines(options) { return native.load('node:readline').createInterface({ input: this.createReadStream(options) }) }

  async close() {
    if (this.fd >= 0) files.close(this.fd)
    this.fd = -1
  }
}

const { readFile, writeFile, appendFile, truncate, fstat, fsync, ftruncate, fchmod } = files
const methods = { readFile, writeFile, appendFile, stat: fstat, sync: fsync, datasync: fsync, truncate: ftruncate, chmod: fchmod }
for (const [name, operation] of Object.entries(methods)) {
  Reflect.set(FileHandle.prototype, name, /** @this {FileHandle} @param {unknown[]} args */ async function (...args) {
    return Reflect.apply(operation, undefined, [this.fd, ...args])
  })
}

/** @param {Parameters<typeof files.open>} args */
const open = (...args) => new FileHandle(files.open(...args))

/** @type {Record<string, any>} */
const promises = { constants }
for (const [name, operation] of Object.entries({ ...paths, readFile, writeFile, appendFile, truncate, open })) {
  promises[name] = async (/** @type {unknown[]} */ ...args) => Reflect.apply(operation, undefined, args)
}

export default promises

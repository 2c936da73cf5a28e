import native from 'qdsh:native'
import { constants, decoded, toOptions } from '../internal/fs-core.js'
import * as files from '../internal/fs-files.js'
import * as paths from '../internal/fs-paths.js'
import { load } from '../internal/lazy.js'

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

  /** @param {ArrayBufferView[]} buffers @param {number} [position] */
  async readv(buffers, position) { return { bytesRead: files.readv(this.fd, buffers, position), buffers } }

  /** @param {ArrayBufferView[]} buffers @param {number} [position] */
  async writev(buffers, position) { return { bytesWritten: files.writev(this.fd, buffers, position), buffers } }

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

/** The promise form also takes a stream or an iterable of chunks. @param {typeof files.writeFile} write @param {string} flag */
const writer = (write, flag) => async (/** @type {any} */ file, /** @type {any} */ data, /** @type {unknown} */ given) => {
  const isIterable = typeof data === 'object' && !ArrayBuffer.isView(data) && (data?.[Symbol.asyncIterator] || data?.[Symbol.iterator])
  if (!isIterable) return write(file, data, given)
  const options = toOptions(given)
  const isOpen = typeof (file?.fd ?? file) === 'number'
  const fd = isOpen ? (file.fd ?? file) : files.open(file, options.flag ?? flag, options.mode)
  try {
    for await (const chunk of data) write(fd, chunk, { ...options, flush: false })
    if (options.flush) fsync(fd)
  } finally {
    if (!isOpen) files.close(fd)
  }
}

const [writeFile, appendFile] = [writer(files.writeFile, 'w'), writer(files.appendFile, 'a')]
const { readFile, truncate, fstat, fsync, ftruncate, fchmod, fchown, futimes } = files
const methods = { readFile, writeFile, appendFile, stat: fstat, sync: fsync, datasync: fsync, truncate: ftruncate, chmod: fchmod, chown: fchown, utimes: futimes }
for (const [name, operation] of Object.entries(methods)) {
  Reflect.set(FileHandle.prototype, name, /** @this {FileHandle} @param {unknown[]} args */ async function (...args) {
    return Reflect.apply(operation, undefined, [this.fd, ...args])
  })
}

Reflect.set(FileHandle.prototype, Reflect.get(Symbol, 'asyncDispose'), FileHandle.prototype.close)

/** @param {Parameters<typeof files.open>} args */
const open = (...args) => new FileHandle(files.open(...args))

/** @type {Record<string, any>} */
const promises = { constants, watch: (/** @type {unknown[]} */ ...args) => load('internal/fs-watch.js').changes(...args) }
for (const [name, operation] of Object.entries({ ...paths, readFile, writeFile, appendFile, truncate, open })) {
  promises[name] = async (/** @type {unknown[]} */ ...args) => Reflect.apply(operation, undefined, args)
}

export default promises

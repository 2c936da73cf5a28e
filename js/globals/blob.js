// `Blob`, `File` and `FormData`.
import native from 'qdsh:native'
import { ReadableStream } from './streams/readable.js'

/** @type {(blob: Blob) => Uint8Array} */
export let bytesOf

/** @param {unknown} part */
function toBytes(part) {
  if (part instanceof Blob) return bytesOf(part)
  if (part instanceof ArrayBuffer) return new Uint8Array(part)
  return ArrayBuffer.isView(part) ? new Uint8Array(part.buffer, part.byteOffset, part.byteLength) : native.encodeUtf8(`${part}`)
}

export class Blob {
  #bytes

  static { bytesOf = blob => blob.#bytes }

  /** @param {Iterable<unknown>} parts @param {{ type?: string } | null} [options] */
  constructor(parts = [], options) {
    const { type = '' } = options ?? {}
    const chunks = Array.from(parts, toBytes)
    this.#bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0))
    this.size = 0
    for (const chunk of chunks) {
      this.#bytes.set(chunk, this.size)
      this.size += chunk.length
    }
    this.type = /^[ -~]*$/.test(type) ? type.toLowerCase() : ''
  }

  get [Symbol.toStringTag]() { return 'Blob' }

  async bytes() { return this.#bytes.slice() }
  async arrayBuffer() { return this.#bytes.slice().buffer }
  async text() { return native.decodeUtf8(this.#bytes).replace(/^\uFEFF/, '') }
  stream() { return ReadableStream.from(this.size > 0 ? [this.#bytes.slice()] : []) }

  /** @param {number} [start] @param {number} [end] @param {string} [type] */
  slice(start, end, type) { return new Blob([this.#bytes.subarray(start, end)], { type }) }
}

export class File extends Blob {
  /** @param {Iterable<unknown>} parts @param {string} name @param {{ type?: string, lastModified?: number } | null} [options] */
  constructor(parts, name, options) {
    super(parts, options)
    this.name = `${name}`
    this.lastModified = options?.lastModified ?? Date.now()
  }

  get [Symbol.toStringTag]() { return 'File' }
}

/** @typedef {[string, string | File]} Field */

/** @param {string} name @param {unknown} value @param {string} [filename] @returns {Field} */
function field(name, value, filename) {
  if (!(value instanceof Blob)) return [`${name}`, `${value}`]
  return [`${name}`, new File([value], filename ?? (value instanceof File ? value.name : 'blob'), value)]
}

export class FormData {
  /** @type {Field[]} */
  #fields = []

  get [Symbol.toStringTag]() { return 'FormData' }

  /** @param {Parameters<typeof field>} args */
  append(...args) { this.#fields.push(field(...args)) }

  /** @param {Parameters<typeof field>} args */
  set(...args) {
    const place = this.#fields.findIndex(([name]) => name === args[0])
    this.delete(args[0])
    this.#fields.splice(place < 0 ? Infinity : place, 0, field(...args))
  }

  /** @param {string} name */
  delete(name) { this.#fields = this.#fields.filter(([other]) => other !== name) }
  /** @param {string} name */
  getAll(name) { return this.#fields.filter(([other]) => other === name).map(([, value]) => value) }
  /** @param {string} name */
  get(name) { return this.getAll(name)[0] ?? null }
  /** @param {string} name */
  has(name) { return this.get(name) !== null }
  /** @param {(value: unknown, name: string, form: FormData) => void} visit */
  forEach(visit) { for (const [name, value] of this) visit(value, name, this) }

  entries() { return this.#fields.values() }
  keys() { return this.#fields.map(([name]) => name).values() }
  values() { return this.#fields.map(([, value]) => value).values() }
  [Symbol.iterator]() { return this.entries() }
}

/** @param {FormData} form */
export function toMultipart(form) {
  const boundary = `----qdsh-${native.randomUuid()}`
  const quoted = (/** @type {string} */ text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`
    if (typeof value === 'string') return [head, '\r\n\r\n', value.replace(/\r\n?|\n/g, '\r\n'), '\r\n']
    return [head, `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || 'application/octet-stream'}\r\n\r\n`, value, '\r\n']
  })
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` })
}

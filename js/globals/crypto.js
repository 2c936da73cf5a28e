import native from 'qdsh:native'
import { unsupported } from '../host/unsupported.js'

const MAX_RANDOM_BYTES = 65536

/** @template {ArrayBufferView} T @param {T} array */
function getRandomValues(array) {
  if (!ArrayBuffer.isView(array) || /Float|DataView/.test(Object.prototype.toString.call(array))) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError')
  }
  if (array.byteLength > MAX_RANDOM_BYTES) {
    throw new DOMException(`The requested length exceeds ${MAX_RANDOM_BYTES} bytes`, 'QuotaExceededError')
  }
  new Uint8Array(array.buffer, array.byteOffset).set(native.randomBytes(array.byteLength))
  return array
}

/** @param {string | { name: string }} algorithm @param {any} data */
async function digest(algorithm, data) {
  const name = typeof algorithm === 'string' ? algorithm : algorithm.name
  if (!/^sha-(1|256|384|512)$/i.test(name)) throw new DOMException('Unrecognized algorithm name', 'NotSupportedError')
  return native.load('node:crypto').hash(name, data instanceof ArrayBuffer ? new Uint8Array(data) : data, 'buffer').buffer
}

const OTHER_METHODS = ['encrypt', 'decrypt', 'sign', 'verify', 'generateKey', 'deriveKey', 'deriveBits', 'importKey', 'exportKey']
const subtle = { digest, ...Object.fromEntries(OTHER_METHODS.map(name => [name, unsupported(`crypto.subtle.${name}`)])) }

export const crypto = { randomUUID: () => native.randomUuid(), getRandomValues, subtle }

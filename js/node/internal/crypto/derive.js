// Key derivation.
import native from 'qdsh:native'
import { coded, unsupported } from '../errors.js'
import { decoded } from '../fs-core.js'
import { bytesOf, createHmac, toAlgorithm } from './hash.js'

const MAX_INT = 2 ** 31 - 1

/** @param {number} value @param {string} name @param {number} least */
function checkRange(value, name, least, most = MAX_INT) {
  if (Number.isInteger(value) && value >= least && value <= most) return value
  throw coded('ERR_OUT_OF_RANGE', `The "${name}" must be an integer from ${least} to ${most}`, RangeError)
}

/** @param {unknown} password @param {unknown} salt @param {number} rounds @param {number} length @param {string} digest */
export function pbkdf2Sync(password, salt, rounds, length, digest) {
  const key = native.pbkdf2(toAlgorithm(digest), bytesOf(password), bytesOf(salt), checkRange(rounds, 'iterations', 1), checkRange(length, 'keylen', 0, 1 << 20))
  if (!key) throw unsupported(`PBKDF2 with ${digest}`)
  return decoded(key)
}

/** RFC 5869. @param {string} digest @param {unknown} secret @param {unknown} salt @param {unknown} info @param {number} length */
export function hkdfSync(digest, secret, salt, info, length) {
  const key = createHmac(digest, salt).update(bytesOf(secret)).digest()
  const output = new Uint8Array(checkRange(length, 'keylen', 0, 255 * key.length))
  for (let at = 0, block = new Uint8Array(); at < length; at += key.length) {
    block = createHmac(digest, key).update(block).update(bytesOf(info)).update(Uint8Array.of(at / key.length + 1)).digest()
    output.set(block.subarray(0, length - at), at)
  }
  return output.buffer
}

// Chooses a cipher by its name.
import { coded } from '../errors.js'
import { AeadCipher } from './aead.js'
import { BlockCipher } from './block-cipher.js'
import { bytesOf } from './hash.js'

/** @type {Map<string, number>} */
const KEY_LENGTHS = new Map(Object.entries({
  'aes-128-cbc': 16, 'aes-192-cbc': 24, 'aes-256-cbc': 32, 'aes-128-ecb': 16, 'aes-192-ecb': 24, 'aes-256-ecb': 32,
  'aes-128-gcm': 16, 'aes-256-gcm': 32, 'chacha20-poly1305': 32,
}))

export const getCiphers = () => [...KEY_LENGTHS.keys()]

/** @param {boolean} decrypts @returns {(name: string, key: unknown, iv: unknown, options?: { authTagLength?: number }) => object} */
const creator = decrypts => (given, secret, vector, options) => {
  const name = `${given}`.toLowerCase()
  if (!KEY_LENGTHS.has(name)) throw coded('ERR_CRYPTO_UNKNOWN_CIPHER', `The cipher ${given} is not supported by qdsh; use ${getCiphers().join(', ')}`, Error)
  const [key, iv] = [bytesOf(secret).slice(), bytesOf(vector === null ? '' : vector).slice()]
  if (key.length !== KEY_LENGTHS.get(name)) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError)
  return /cbc|ecb/.test(name) ? new BlockCipher(decrypts, name, key, iv) : new AeadCipher(decrypts, name, key, iv, options)
}

export const createCipheriv = creator(false)
export const createDecipheriv = creator(true)

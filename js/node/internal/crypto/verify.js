// Public keys, and the checking of signatures.
import native from 'qdsh:native'
import buffer from '../../buffer.js'
import { coded, unsupported } from '../errors.js'
import { Digester, bytesOf, toAlgorithm } from './hash.js'

const { Buffer } = buffer
const [SEQUENCE, BIT_STRING] = [0x30, 0x03]
const RSA_PKCS1_PADDING = 1
/** The kinds of key, by the DER of their algorithm identifier. @type {Record<string, { type: string, namedCurve?: string }>} */
const KINDS = {
  '06032b6570': { type: 'ed25519' },
  '06092a864886f70d0101010500': { type: 'rsa' },
  '06072a8648ce3d020106082a8648ce3d030107': { type: 'ec', namedCurve: 'prime256v1' },
  '06072a8648ce3d020106052b81040022': { type: 'ec', namedCurve: 'secp384r1' },
}

/** The content of the DER element at the start of `bytes`, and what follows it. @param {any} bytes @param {number} tag */
function element(bytes, tag) {
  const start = 2 + (bytes[1] & 0x80 ? bytes[1] & 0x7f : 0)
  const length = start === 2 ? bytes[1] : bytes.subarray(2, start).reduce((/** @type {number} */ sum, /** @type {number} */ byte) => sum * 256 + byte, 0)
  if (bytes[0] !== tag || !(start + length <= bytes.length)) throw coded('ERR_OSSL_ASN1_WRONG_TAG', 'The public key is malformed', Error)
  return [bytes.subarray(start, start + length), bytes.subarray(start + length)]
}

/** What ring takes for each key. @type {WeakMap<PublicKey, Uint8Array>} */
const rawKeys = new WeakMap()

class PublicKey {
  type = 'public'
  #der

  /** @param {any} der A `SubjectPublicKeyInfo`. */
  constructor(der) {
    const [algorithm, rest] = element(element(der, SEQUENCE)[0], SEQUENCE)
    const kind = KINDS[algorithm.toString('hex')]
    if (!kind) throw unsupported('A public key that is not Ed25519, RSA, P-256 or P-384')
    const { type, ...details } = kind
    this.#der = der
    this.asymmetricKeyType = type
    this.asymmetricKeyDetails = details
    rawKeys.set(this, element(rest, BIT_STRING)[0].subarray(1))
  }

  /** @param {{ type?: string, format?: string }} options */
  export({ type, format } = {}) {
    if (type !== 'spki') throw unsupported('Exporting a key as other than spki')
    if (format === 'der') return Buffer.from(this.#der)
    return `-----BEGIN PUBLIC KEY-----\n${this.#der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END PUBLIC KEY-----\n`
  }
}

/** @param {any} source */
export function createPublicKey(source) {
  const { key = source, format = 'pem', type, encoding } = source ?? {}
  if (key instanceof PublicKey) return key
  if (format === 'der' && type === 'spki') return new PublicKey(Buffer.from(bytesOf(key, encoding)))
  const pem = format === 'pem' && /-----BEGIN PUBLIC KEY-----([^-]*)-----END/.exec(Buffer.from(bytesOf(key)).toString())
  if (!pem) throw unsupported('A public key that is not SPKI, as PEM or DER,')
  return new PublicKey(Buffer.from(pem[1], 'base64'))
}

/** @param {string | null | undefined} digest @param {unknown} data @param {any} source @param {unknown} signature */
export function verify(digest, data, source, signature) {
  const key = createPublicKey(source)
  if ((source.padding ?? RSA_PKCS1_PADDING) !== RSA_PKCS1_PADDING) throw unsupported('RSA with a padding other than PKCS #1')
  const { asymmetricKeyType: type, asymmetricKeyDetails: { namedCurve } } = key
  const hashed = `${namedCurve ?? type} ${toAlgorithm(digest ?? 'sha256')}`
  const scheme = type === 'ec' ? `${hashed} ${source.dsaEncoding ?? 'der'}` : type === 'ed25519' && !digest ? type : hashed
  const holds = native.verify(scheme, /** @type {Uint8Array} */ (rawKeys.get(key)), bytesOf(data), bytesOf(signature))
  if (holds === undefined) throw unsupported(`Checking a signature of the kind "${scheme}"`)
  return holds
}

class Verify extends Digester {
  #digest
  /** @type {Uint8Array[]} */
  #chunks = []

  /** @param {string} digest */
  constructor(digest) {
    super()
    this.#digest = toAlgorithm(digest)
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) { return (this.#chunks.push(bytesOf(data, encoding).slice()), this) }
  /** @param {unknown} key @param {unknown} signature @param {string} [encoding] */
  verify(key, signature, encoding) { return verify(this.#digest, Buffer.concat(this.#chunks), key, bytesOf(signature, encoding)) }
}

/** @param {string} digest */
export const createVerify = digest => new Verify(digest)

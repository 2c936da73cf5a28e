// The options of `node:tls`, as the native session takes them.
import { toBytes } from '../codecs.js'
import { coded } from '../errors.js'
import { Buffer } from '../stream/base.js'
import { refuseOptions } from './errors.js'

const VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3']
/** Several of these would make a check stricter, so none may be ignored. */
const UNSUPPORTED = `checkServerIdentity crl pfx passphrase ciphers ecdhCurve sigalgs dhparam secureProtocol secureOptions session
  pskCallback SNICallback ALPNCallback requestOCSP privateKeyEngine clientCertEngine`.split(/\s+/)
/** The options that tell one kind of TLS connection from another. */
export const CONTEXT_OPTIONS = ['ca', 'cert', 'key', 'minVersion', 'maxVersion']

export class SecureContext {
  /** @param {any} options */
  constructor(options) {
    refuseOptions('tls', options, UNSUPPORTED)
    this.context = Object.fromEntries(CONTEXT_OPTIONS.map(name => [name, options[name]]))
  }
}

/** @param {unknown} given Text or bytes, or a list of them. */
const toPem = given => (given ? [given].flat().map(part => Buffer.from(toBytes(part)).toString()).join('\n') : undefined)

/** @param {string} name */
function rank(name) {
  if (!VERSIONS.includes(name)) throw coded('ERR_TLS_INVALID_PROTOCOL_VERSION', `${name} is not a version of TLS`)
  return VERSIONS.indexOf(name)
}

/** @param {any} options @param {string} [serverName] The server that a client expects. */
export function sessionOptions(options, serverName) {
  refuseOptions('tls', options, serverName ? UNSUPPORTED : [...UNSUPPORTED, 'requestCert'])
  const { ca, cert, key, minVersion, maxVersion } = options.secureContext?.context ?? options
  const allows = (/** @type {string} */ name) => rank(minVersion ?? 'TLSv1.2') <= rank(name) && rank(name) <= rank(maxVersion ?? 'TLSv1.3')
  return {
    serverName, ca: toPem(ca), cert: toPem(cert), key: toPem(key), tls12: allows('TLSv1.2'), tls13: allows('TLSv1.3'),
    rejectUnauthorized: options.rejectUnauthorized !== false,
    protocols: options.ALPNProtocols ?? [],
  }
}

// `@deepseek-ai/dsh-credentials`: the names of API keys.
import { providerOf } from './internal/service.js'

export class CredentialProvider extends providerOf('credentials') {}
export default CredentialProvider

/** @param {unknown} value */
export const isCredentialRefName = value => typeof value === 'string' && /^[A-Za-z_]\w*$/.test(value)

/** @param {string} value It is not quoted in the error, since it may be the key itself by mistake. */
export function credentialRef(value) {
  if (!isCredentialRefName(value)) throw new TypeError('a credential is named like an environment variable, such as MY_API_KEY')
  return value
}

/** @param {unknown} value */
export const isCredentialKeySegment = value => typeof value === 'string' && /^[a-z][a-z\d-]*$/.test(value)

/** A key that is named `scope/id`. @param {string} key */
export function parseCredentialKey(key) {
  const segments = key.split('/')
  if (segments.length === 2 && segments.every(isCredentialKeySegment)) return key
  throw new TypeError('a credential key is scope/id, each of lower-case letters, digits and hyphens')
}

/** @type {(scope: string, id: string) => string} */
export const credentialKey = (scope, id) => parseCredentialKey(`${scope}/${id}`)
export const credentialKeyScope = (/** @type {string} */ key) => key.split('/')[0]
export const credentialKeyId = (/** @type {string} */ key) => key.split('/')[1]

// `@deepseek-ai/dsh-credentials`: the names of API keys.

/** @param {unknown} value */
export const isCredentialRefName = value => typeof value === 'string' && /^[A-Za-z_]\w*$/.test(value)

/** @param {string} value It is not quoted in the error, since it may be the key itself by mistake. */
export function credentialRef(value) {
  if (!isCredentialRefName(value)) throw new TypeError('a credential is named like an environment variable, such as MY_API_KEY')
  return value
}

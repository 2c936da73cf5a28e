// Errors with Node's codes.

/** @param {string} code @param {string} message @param {new (message: string) => Error} [Kind] */
export const coded = (code, message, Kind = TypeError) => Object.assign(new Kind(message), { code })

/** @param {string} name @param {string} expected @param {unknown} value */
export const wrongType = (name, expected, value) =>
  coded('ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${expected}, not ${value === null ? 'null' : typeof value}`)

/** @param {string} what */
export const unsupported = what => coded('ERR_NOT_SUPPORTED', `${what} is not supported by qdsh`, Error)

/** @param {unknown} value @param {string} name */
export function string(value, name) {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value)
  return value
}

/** What an operation rejects with when its signal is aborted. @param {{ reason: unknown }} signal */
export const aborted = ({ reason }) =>
  Object.assign(new Error('The operation was aborted', { cause: reason }), { name: 'AbortError', code: 'ABORT_ERR' })

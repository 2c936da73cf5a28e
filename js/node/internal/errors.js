// Errors with Node's codes.

/** @param {string} code @param {string} message @param {new (message: string) => Error} [Kind] */
export const coded = (code, message, Kind = TypeError) => Object.assign(new Kind(message), { code })

/** @param {string} name @param {string} expected @param {unknown} value */
export const wrongType = (name, expected, value) =>
  coded('ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${expected}, not ${value === null ? 'null' : typeof value}`)

/** @param {string} what */
export const unsupported = what => new Error(`${what} is not supported by qdsh`)

/** @param {unknown} value @param {string} name */
export function string(value, name) {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value)
  return value
}

// The errors of the network modules, and checks of their options.
import { coded, unsupported } from '../errors.js'

/**
 * Words a system error as Node does, such as `connect ECONNREFUSED 127.0.0.1:80`.
 * @param {any} error @param {string} syscall @param {{ address?: string, port?: number }} place
 */
export function systemError(error, syscall, place = {}) {
  if (!error?.errno) return error
  const { errno, code } = error
  const where = [place.address, place.port].filter(Boolean).join(':')
  // These two codes alone would not tell the cause.
  const cause = code === 'EIO' || code === 'UNKNOWN' ? `${code}: ${error.message}` : code
  return Object.assign(new Error(`${syscall} ${cause} ${where}`.trimEnd()), { errno, code, syscall }, place)
}

/** @param {string} message */
export const reset = message => coded('ECONNRESET', message, Error)

/** Throws if one of the options is set. @param {string} api @param {any} options @param {string[]} names */
export function refuseOptions(api, options, names) {
  const name = names.find(name => options[name] != null && options[name] !== false)
  if (name) throw unsupported(`The ${name} option of ${api}`)
}

/** @param {unknown} port */
export function toPort(port) {
  const isValid = ['number', 'string'].includes(typeof port) && /^\s*\d+\s*$/.test(`${port}`) && Number(port) <= 65535
  if (!isValid) throw coded('ERR_SOCKET_BAD_PORT', `A port must be from 0 to 65535, not ${String(port)}`, RangeError)
  return Number(port)
}

/**
 * The forms that `connect` and `listen` take: options, a path, or a port and a host, and then a callback.
 * @param {any[]} args @returns {[any, Function | undefined]}
 */
export function normalizeArgs(args) {
  const callback = args.find(arg => typeof arg === 'function')
  const [first, ...rest] = args.filter(arg => typeof arg !== 'function')
  if (typeof first === 'object' && first !== null) return [first, callback]
  if (typeof first === 'string' && Number.isNaN(Number(first))) return [{ path: first }, callback]
  return [{ port: first, host: rest.find(arg => typeof arg === 'string'), backlog: rest.find(arg => typeof arg === 'number') }, callback]
}

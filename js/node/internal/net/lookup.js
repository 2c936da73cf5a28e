// Names to addresses, by the system's resolver.
import native from 'qdsh:native'
import { Task } from '../../../host/task.js'
import { coded, string } from '../errors.js'
import { isIP } from './addresses.js'

/** @typedef {{ address: string, family: number }} Found */

/** The `hints` of `dns.lookup`. `ADDRCONFIG` only lets the resolver leave out addresses, so it needs no work. */
export const HINTS = { ADDRCONFIG: 32, V4MAPPED: 8, ALL: 16 }
const FAMILIES = new Map(/** @type {[unknown, number][]} */ ([[0, 0], [4, 4], [6, 6], ['IPv4', 4], ['IPv6', 6]]))
const ORDERS = new Map([['verbatim', 0], ['ipv4first', 1], ['ipv6first', -1]])
let defaultOrder = 'verbatim'

/** @template T @param {Map<any, T>} choices @param {string} name @param {unknown} value */
function choose(choices, name, value) {
  if (!choices.has(value)) throw coded('ERR_INVALID_ARG_VALUE', `The ${name} must be one of ${[...choices.keys()].join(', ')}`)
  return /** @type {T} */ (choices.get(value))
}

export const resultOrder = {
  getDefaultResultOrder: () => defaultOrder,
  /** @param {string} order */
  setDefaultResultOrder(order) {
    choose(ORDERS, 'order', order)
    defaultOrder = order
  },
}

/** @param {string} hostname @returns {Promise<Found[]>} */
async function resolve(hostname) {
  /** @type {string[]} */
  const addresses = isIP(hostname) ? [hostname] : await new Task(native.lookup(hostname)).ask().catch(() => [])
  return addresses.map(address => ({ address, family: isIP(address) }))
}

/** @param {Found[]} found @param {number} family @param {number} hints */
function ofFamily(found, family, hints) {
  const own = found.filter(entry => !family || entry.family === family)
  if (family !== 6 || !(hints & HINTS.V4MAPPED) || (own.length > 0 && !(hints & HINTS.ALL))) return own
  return found.map(({ address }) => ({ address: isIP(address) === 4 ? `::ffff:${address}` : address, family }))
}

/** Throws at once for wrong arguments. @param {string} hostname @param {any} [given] Options, or a family. @returns {Promise<any>} */
export function lookup(hostname, given) {
  const options = typeof given === 'number' ? { family: given } : (given ?? {})
  if (!string(hostname, 'hostname')) throw coded('ERR_INVALID_ARG_VALUE', 'The hostname must not be empty')
  const family = choose(FAMILIES, 'family', options.family ?? 0)
  const byFlag = options.verbatim === undefined ? defaultOrder : options.verbatim ? 'verbatim' : 'ipv4first'
  const order = choose(ORDERS, 'order', options.order ?? byFlag)
  return resolve(hostname).then(all => {
    const found = ofFamily(all, isIP(hostname) ? 0 : family, options.hints).sort((a, b) => order * (a.family - b.family))
    if (found.length > 0) return options.all ? found : found[0]
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), { errno: -3008, code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname })
  })
}

// IP addresses, and lists of them.
import native from 'qdsh:native'
import { coded, string, wrongType } from '../errors.js'
import { toPort } from './errors.js'

/** An IPv6 address may end in a zone, such as `%eth0`. @param {unknown} text */
const parse = text => native.parseIp(`${text}`.replace(/^([^%]*:[^%]*)%[\da-zA-Z.:-]+$/, '$1'))

/** @param {unknown} text */
export const isIP = text => parse(text)?.[0] ?? 0

/** @param {unknown} type */
function toFamily(type) {
  const family = string(type, 'type').toLowerCase()
  if (family !== 'ipv4' && family !== 'ipv6') throw coded('ERR_INVALID_ARG_VALUE', `The type must be ipv4 or ipv6, not ${type}`)
  return family
}

export class SocketAddress {
  /** @param {{ address?: string, port?: number, family?: string, flowlabel?: number }} options */
  constructor({ address, port = 0, family = 'ipv4', flowlabel = 0 } = {}) {
    this.family = toFamily(family)
    const parsed = parse(string(address ?? (this.family === 'ipv4' ? '127.0.0.1' : '::'), 'address'))
    if (!parsed || `ipv${parsed[0]}` !== this.family) throw coded('ERR_INVALID_ADDRESS', `${address} is not an ${this.family} address`, Error)
    this.address = parsed[1]
    this.port = toPort(port)
    this.flowlabel = flowlabel
  }
}

/** IPv4 gets the bits of its IPv6-mapped form, so that a rule holds for both spellings. @param {unknown} given @param {string} family */
function locate(given, family) {
  const socketAddress = given instanceof SocketAddress ? given : new SocketAddress({ address: string(given, 'address'), family })
  const { address } = socketAddress
  const isV4 = socketAddress.family === 'ipv4'
  return { address, name: isV4 ? 'IPv4' : 'IPv6', width: isV4 ? 32 : 128, bits: BigInt(`0x${parse(address)?.[2]}`) }
}

export class BlockList {
  /** @type {{ first: bigint, last: bigint, text: string }[]} */
  #rules = []

  /** @param {any} value */
  static isBlockList(value) { return value instanceof BlockList }

  get rules() { return this.#rules.map(rule => rule.text).reverse() }

  /** @param {unknown} given */
  addAddress(given, type = 'ipv4') {
    const { address, name, bits } = locate(given, type)
    this.#rules.push({ first: bits, last: bits, text: `Address: ${name} ${address}` })
  }

  /** @param {unknown} from @param {unknown} to */
  addRange(from, to, type = 'ipv4') {
    const [start, end] = [locate(from, type), locate(to, type)]
    if (start.bits > end.bits) throw coded('ERR_INVALID_ARG_VALUE', 'The start of a range must not come after its end')
    this.#rules.push({ first: start.bits, last: end.bits, text: `Range: ${start.name} ${start.address}-${end.address}` })
  }

  /** @param {unknown} network @param {number} prefix */
  addSubnet(network, prefix, type = 'ipv4') {
    const { address, name, width, bits } = locate(network, type)
    if (typeof prefix !== 'number') throw wrongType('prefix', 'a number', prefix)
    if (!Number.isInteger(prefix) || prefix < 0 || prefix > width) throw coded('ERR_OUT_OF_RANGE', `The prefix must be from 0 to ${width}`, RangeError)
    const hosts = (1n << BigInt(width - prefix)) - 1n
    this.#rules.push({ first: bits & ~hosts, last: bits | hosts, text: `Subnet: ${name} ${address}/${prefix}` })
  }

  /** @param {unknown} address */
  check(address, type = 'ipv4') {
    if (!(address instanceof SocketAddress) && `ipv${isIP(string(address, 'address'))}` !== `${type}`.toLowerCase()) return false
    const { bits } = locate(address, type)
    return this.#rules.some(({ first, last }) => first <= bits && bits <= last)
  }
}

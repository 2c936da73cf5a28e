// Makes the connection of a socket: looks up the host, and tries its addresses.
import native from 'qdsh:native'
import { clearTimeout, setTimeout } from '../../../globals/timers.js'
import { Task } from '../../../host/task.js'
import { coded } from '../errors.js'
import { isIP } from './addresses.js'
import { systemError } from './errors.js'
import { lookup } from './lookup.js'

/** @import { Offered } from 'qdsh:native' */

export const defaults = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 250 }

/** A plugin's own `lookup` decides alone, since guards use it to pin an address. @param {any} options @returns {Promise<string[]>} */
async function addressesOf({ host, family, hints, lookup: own, autoSelectFamily = defaults.autoSelectFamily }) {
  if (isIP(host)) return [host]
  const options = { family, hints, all: Boolean(autoSelectFamily) }
  const found = await (own
    ? new Promise((resolve, reject) => own(host, options, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value))))
    : lookup(host, options))
  const addresses = [found].flat().map(entry => entry?.address ?? entry)
  if (addresses.length === 0 || !addresses.every(isIP)) throw coded('ERR_INVALID_IP_ADDRESS', `The lookup of ${host} gave no valid IP address`)
  return addresses
}

export class Dialer {
  /** @type {Set<Task>} */
  #attempts = new Set()
  /** @type {any} */
  #timer
  #isCancelled = false
  #socket
  #onConnected

  /** A failure destroys the socket. @param {any} socket @param {any} options @param {(offered: Offered) => void} onConnected */
  constructor(socket, options, onConnected) {
    this.#socket = socket
    this.#onConnected = onConnected
    if (options.path) this.#attempt({ path: options.path }, { address: options.path }, error => socket.destroy(error))
    else addressesOf(options).then(addresses => this.#race(addresses, options)).catch(error => socket.destroy(error))
  }

  cancel() {
    this.#isCancelled = true
    clearTimeout(this.#timer)
    for (const attempt of this.#attempts) attempt.close()
  }

  /** The next address is tried when the last has failed or is slow, and the first to connect wins. @param {string[]} addresses @param {any} options */
  #race(addresses, { host, port, localAddress, localPort, blockList, autoSelectFamilyAttemptTimeout: delay }) {
    if (!isIP(host)) for (const address of addresses) this.#socket.emit('lookup', null, address, isIP(address), host)
    const waiting = [...addresses]
    /** @type {any[]} */
    const errors = []
    /** @param {Error} error */
    const failed = error => {
      if (errors.push(error) < addresses.length) return next()
      const message = errors.map(each => each.message).join('; ')
      this.#socket.destroy(errors.length === 1 ? error : Object.assign(new AggregateError(errors, message), { code: errors[0].code }))
    }
    const next = () => {
      clearTimeout(this.#timer)
      const address = waiting.shift()
      if (!address || this.#isCancelled) return
      if (blockList?.check(address, `ipv${isIP(address)}`)) return void failed(coded('ERR_IP_BLOCKED', `${address} is on the block list`, Error))
      const local = localAddress || localPort ? { address: localAddress || (isIP(address) === 4 ? '0.0.0.0' : '::'), port: localPort ?? 0 } : undefined
      this.#attempt({ remote: { address, port }, local }, { address, port }, failed)
      if (waiting.length > 0) this.#timer = setTimeout(next, delay ?? defaults.autoSelectFamilyAttemptTimeout)
    }
    next()
  }

  /** @param {any} target @param {object} place @param {(error: Error) => void} failed */
  #attempt(target, place, failed) {
    /** @type {Task} */
    let task
    try {
      task = new Task(native.connect(target))
    } catch {
      // Such as an IPv6 address with a zone.
      return failed(coded('ERR_INVALID_IP_ADDRESS', `qdsh cannot connect to ${JSON.stringify(target)}`))
    }
    this.#attempts.add(task)
    task.ask().then(
      offered => this.#isCancelled || this.#onConnected(offered),
      error => this.#isCancelled || failed(systemError(error, 'connect', place)),
    )
  }
}

// `MessageChannel`, within one thread.
import { structuredClone } from './clone.js'
import { Event, EventTarget } from './events.js'
import { setImmediate } from './timers.js'

/** @type {WeakMap<MessagePort, MessagePort>} */
const peers = new WeakMap()

export class MessagePort extends EventTarget {
  /** @type {unknown[]} */
  #inbox = []
  #isStarted = false
  /** @type {Function | null} */
  #handler = null
  /** The listeners of `on`, which take the data and not the event. @type {WeakMap<Function, any>} */
  #unwrapping = new WeakMap()

  get onmessage() { return this.#handler }
  set onmessage(handler) {
    this.#handler = handler
    this.start()
  }

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options)
    if (type === 'message') this.start()
  }

  /** @param {string} type @param {Function} listener @param {object} [options] */
  on(type, listener, options) {
    if (!this.#unwrapping.has(listener)) this.#unwrapping.set(listener, (/** @type {any} */ event) => listener.call(this, event.data))
    this.addEventListener(type, this.#unwrapping.get(listener), options)
    return this
  }

  /** @param {string} type @param {Function} listener */
  once(type, listener) { return this.on(type, listener, { once: true }) }
  /** @param {string} type @param {Function} listener */
  off(type, listener) { return (this.removeEventListener(type, this.#unwrapping.get(listener)), this) }

  /** @param {unknown} data @param {any} [transfer] A list, or options that hold one. */
  postMessage(data, transfer) {
    const [peer, copy] = [peers.get(this), structuredClone(data, Array.isArray(transfer) ? { transfer } : transfer)]
    if (!peer) return
    peer.#inbox.push(copy)
    if (peer.#isStarted) peer.start()
  }

  start() {
    this.#isStarted = true
    for (const data of this.#inbox.splice(0)) {
      setImmediate(() => {
        const event = Object.assign(new Event('message'), { data })
        this.dispatchEvent(event)
        this.#handler?.(event)
      })
    }
  }

  close() {
    const peer = peers.get(this)
    for (const port of peer ? [this, peer] : []) {
      peers.delete(port)
      setImmediate(() => port.dispatchEvent(new Event('close')))
    }
  }

  // No other thread can send, so a port never keeps a script running.
  ref() {}
  unref() {}
}

export class MessageChannel {
  port1 = new MessagePort()
  port2 = new MessagePort()

  constructor() { peers.set(this.port1, this.port2).set(this.port2, this.port1) }
}

// Writable web streams. The sink gets one call at a time.
import { AbortController } from '../events.js'
import { invalidState, quietPromise } from './readable.js'

export class WritableStream {
  #sink
  #controller
  #strategy
  #aborter = new AbortController()
  #ended = quietPromise()
  /** @type {{ error: unknown } | undefined} */
  #failure
  /** Settles after the latest call of the sink, and never fails. @type {Promise<unknown>} */
  #last
  #size = 0
  #closing = false
  #locked = false

  /** @param {any} sink @param {any} [strategy] */
  constructor(sink = {}, strategy) {
    const { highWaterMark = 1, size = () => 1 } = strategy ?? {}
    this.#sink = sink
    this.#strategy = { highWaterMark, size }
    this.#controller = { signal: this.#aborter.signal, error: (/** @type {unknown} */ error) => this.#fail(error) }
    this.#last = Promise.resolve(sink.start?.(this.#controller)).catch(this.#controller.error)
  }

  get locked() { return this.#locked }
  get [Symbol.toStringTag]() { return 'WritableStream' }

  /** @param {unknown} error */
  #fail(error) {
    this.#failure ??= { error }
    this.#ended.reject(error)
  }

  /** @param {() => unknown} call */
  async #enqueue(call) {
    if (this.#closing) throw invalidState('WritableStream is closed')
    const result = this.#last.then(() => (this.#failure ? Promise.reject(this.#failure.error) : call()))
    this.#last = result.catch(this.#controller.error)
    await result
  }

  /** @param {unknown} chunk */
  #write(chunk) {
    const size = this.#strategy.size(chunk)
    this.#size += size
    return this.#enqueue(() => this.#sink.write?.(chunk, this.#controller)).finally(() => (this.#size -= size))
  }

  #close() {
    const closed = this.#enqueue(() => this.#sink.close?.())
    this.#closing = true
    return closed.then(this.#ended.resolve)
  }

  /** @param {unknown} reason */
  async #abort(reason) {
    if (this.#failure || this.#closing) return
    this.#fail(reason)
    this.#aborter.abort(reason)
    await this.#last
    await this.#sink.abort?.(reason)
  }

  #checkUnlocked() {
    if (this.#locked) throw invalidState('WritableStream is locked')
  }

  async close() {
    this.#checkUnlocked()
    return this.#close()
  }

  /** @param {unknown} [reason] */
  async abort(reason) {
    this.#checkUnlocked()
    return this.#abort(reason)
  }

  getWriter() {
    this.#checkUnlocked()
    let attached = (this.#locked = true)
    /** @param {(value?: unknown) => Promise<void>} call */
    const whileAttached = call => (/** @type {unknown} */ value) => (attached ? call(value) : Promise.reject(invalidState('Writer is not bound to a WritableStream')))
    const room = () => (this.#failure ? null : this.#strategy.highWaterMark - this.#size)
    const ready = async () => void (Number(room()) > 0 || (await this.#last))
    return {
      closed: this.#ended.promise,
      get desiredSize() { return room() },
      get ready() { return ready() },
      write: whileAttached(chunk => this.#write(chunk)),
      close: whileAttached(() => this.#close()),
      abort: whileAttached(reason => this.#abort(reason)),
      releaseLock: () => {
        if (attached) attached = this.#locked = false
      },
    }
  }
}

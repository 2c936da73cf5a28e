// Readable web streams, with default readers only.
import { coded, unsupported } from '../../node/internal/errors.js'

/** @param {string} why */
export const invalidState = why => coded('ERR_INVALID_STATE', `Invalid state: ${why}`)

/** A promise whose rejection is never reported as unhandled. @returns {PromiseWithResolvers<void>} */
export function quietPromise() {
  const resolvers = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  resolvers.promise.catch(() => {})
  return resolvers
}

/** The chunks that the source has produced and the reader has not yet read. */
class Queue {
  /** @type {{ value: unknown, size: number }[]} */
  chunks = []
  size = 0
  /** @type {PromiseWithResolvers<{ done: boolean, value: any }>[]} */
  reads = []
  /** @type {'open' | 'closing' | 'closed' | 'errored'} */
  state = 'open'
  /** @type {unknown} */
  error
  ended = quietPromise()
  locked = false
  disturbed = false
  /** The source is starting or pulling. */
  #busy = true
  #pullAgain = true

  /** @param {any} source @param {any} strategy */
  constructor(source, { highWaterMark = source.type === 'bytes' ? 0 : 1, size = () => 1 }) {
    const room = () => (this.state === 'errored' ? null : this.state === 'closed' ? 0 : highWaterMark - this.size)
    this.source = source
    this.controller = {
      get desiredSize() { return room() },
      enqueue: (/** @type {unknown} */ value) => this.#change(() => {
        const read = this.reads.shift()
        if (read) return read.resolve({ done: false, value })
        const chunk = { value, size: size(value) }
        this.chunks.push(chunk)
        this.size += chunk.size
      }),
      close: () => this.#change(() => (this.state = 'closing')),
      error: (/** @type {unknown} */ error) => this.#end('errored', error),
    }
    this.#await(source.start?.(this.controller))
  }

  /** @param {() => unknown} action */
  #change(action) {
    if (this.state !== 'open') throw invalidState('Controller is already closed')
    action()
    this.#advance()
  }

  /** @param {unknown} work */
  #await(work) {
    this.#busy = true
    Promise.resolve(work).then(() => {
      this.#busy = false
      if (this.#pullAgain) this.#advance()
    }, this.controller.error)
  }

  #advance() {
    if (this.state === 'closing' && this.chunks.length === 0) this.#end('closed')
    if (this.state !== 'open' || !(this.reads.length > 0 || Number(this.controller.desiredSize) > 0)) return
    this.#pullAgain = this.#busy
    if (this.#busy) return
    this.#busy = true
    this.#await((async () => this.source.pull?.(this.controller))())
  }

  /** @param {'closed' | 'errored'} state @param {unknown} [error] */
  #end(state, error) {
    if (this.state === 'closed' || this.state === 'errored') return
    Object.assign(this, { state, error, chunks: [], size: 0 })
    for (const read of this.reads.splice(0)) {
      if (state === 'closed') read.resolve({ done: true, value: undefined })
      else read.reject(error)
    }
    if (state === 'closed') this.ended.resolve()
    else this.ended.reject(error)
  }

  async read() {
    this.disturbed = true
    if (this.state === 'errored') throw this.error
    if (this.state === 'closed') return { done: true, value: undefined }
    const [chunk, read] = [this.chunks.shift(), /** @type {Queue['reads'][0]} */ (Promise.withResolvers())]
    if (chunk) read.resolve({ done: false, value: chunk.value })
    else this.reads.push(read)
    this.size -= chunk?.size ?? 0
    this.#advance()
    return read.promise
  }

  /** @param {unknown} reason */
  async cancel(reason) {
    this.disturbed = true
    if (this.state === 'errored') throw this.error
    if (this.state === 'closed') return
    this.#end('closed')
    await this.source.cancel?.(reason)
  }
}

/** @type {(stream: ReadableStream) => Queue} */
let queueOf

/** Whether anything was read from the stream. @param {ReadableStream} stream */
export const isDisturbed = stream => queueOf(stream).disturbed

export class ReadableStreamDefaultReader {
  /** @type {Queue | null} */
  #queue

  /** @param {ReadableStream} stream */
  constructor(stream) {
    if (stream.locked) throw invalidState('ReadableStream is locked')
    this.#queue = queueOf(stream)
    this.#queue.locked = true
    this.closed = this.#queue.ended.promise
  }

  get #attached() {
    if (!this.#queue) throw invalidState('The reader is not attached to a stream')
    return this.#queue
  }

  async read() { return this.#attached.read() }

  /** @param {unknown} [reason] */
  async cancel(reason) { return this.#attached.cancel(reason) }

  releaseLock() {
    if (!this.#queue) return
    for (const read of this.#queue.reads.splice(0)) read.reject(invalidState('Releasing reader'))
    this.#queue.locked = false
    this.#queue = null
  }
}

export class ReadableStream {
  #queue

  static { queueOf = stream => stream.#queue }

  /** @param {any} [source] @param {object} [strategy] */
  constructor(source, strategy) { this.#queue = new Queue(source ?? {}, strategy ?? {}) }

  /** @param {any} iterable */
  static from(iterable) {
    const iterator = iterable[Symbol.asyncIterator]?.() ?? iterable[Symbol.iterator]()
    /** @param {ReadableStreamDefaultController} controller */
    async function pull(controller) {
      const { done, value } = await iterator.next()
      if (done) controller.close()
      else controller.enqueue(await value)
    }
    return new ReadableStream({ pull, cancel: (/** @type {unknown} */ reason) => iterator.return?.(reason) }, { highWaterMark: 0 })
  }

  get locked() { return this.#queue.locked }
  get [Symbol.toStringTag]() { return 'ReadableStream' }

  /** @param {{ mode?: string }} [options] */
  getReader(options) {
    if (options?.mode) throw unsupported(`A ${options.mode} reader`)
    return new ReadableStreamDefaultReader(this)
  }

  /** @param {unknown} [reason] */
  async cancel(reason) {
    if (this.locked) throw invalidState('ReadableStream is locked')
    return this.#queue.cancel(reason)
  }

  /** @param {{ preventCancel?: boolean } | null} [options] */
  async *values(options) {
    const reader = this.getReader()
    try {
      for (let next; !(next = await reader.read()).done; ) yield next.value
    } finally {
      reader.releaseLock()
      if (!options?.preventCancel && this.#queue.state !== 'errored') await this.cancel()
    }
  }

  [Symbol.asyncIterator]() { return this.values() }

  tee() {
    const reader = this.getReader()
    /** @type {Set<ReadableStreamDefaultController>} */
    const open = new Set()
    /** @type {Promise<void> | null} */
    let reading = null
    async function read() {
      const { done, value } = await reader.read()
      reading = null
      for (const branch of open) {
        if (done) branch.close()
        else branch.enqueue(value)
      }
      if (done) open.clear()
    }
    return [0, 1].map(() => {
      /** @type {ReadableStreamDefaultController} */
      let own
      return new ReadableStream({
        start: (/** @type {ReadableStreamDefaultController} */ controller) => void open.add((own = controller)),
        pull: () => (reading ??= read()),
        cancel: (/** @type {unknown} */ reason) => open.delete(own) && open.size === 0 && reader.cancel(reason),
      })
    })
  }

  /** @param {any} target @param {StreamPipeOptions | null} [options] */
  async pipeTo(target, options) {
    const { preventClose, preventAbort, preventCancel, signal } = options ?? {}
    const [reader, writer, stopped] = [this.getReader(), target.getWriter(), quietPromise()]
    /** @param {unknown} error */
    function stop(error) {
      stopped.reject(error)
      if (!preventAbort) writer.abort(error).catch(() => {})
      if (!preventCancel) reader.cancel(error).catch(() => {})
    }
    async function copy() {
      signal?.throwIfAborted()
      for (let next; !(next = await reader.read()).done; ) await writer.write(next.value)
      if (!preventClose) await writer.close()
    }
    const abort = () => stop(signal?.reason)
    signal?.addEventListener('abort', abort)
    writer.closed.catch(stop)
    copy().then(stopped.resolve, stop)
    try {
      await stopped.promise
    } finally {
      signal?.removeEventListener('abort', abort)
      reader.releaseLock()
      writer.releaseLock()
    }
  }

  /** @param {{ readable: ReadableStream, writable: unknown }} pair @param {StreamPipeOptions} [options] */
  pipeThrough({ readable, writable }, options) {
    if (this.locked) throw invalidState('ReadableStream is locked')
    // A failure reaches the reader of `readable`.
    this.pipeTo(writable, options).catch(() => {})
    return readable
  }
}

// Lines from a stream. There is no terminal, so nothing is echoed or edited.
import EventEmitter from '../events.js'
import decoders from '../string_decoder.js'
import { aborted, coded, unsupported } from './errors.js'

export class Interface extends /** @type {any} */ (EventEmitter) {
  #decoder = new decoders.StringDecoder()
  #partial = ''
  #afterReturn = false
  #prompt
  /** @type {((line: string) => void) | null} */
  #answer = null
  /** @type {Record<string, (value: any) => void>} */
  #listeners = {
    data: chunk => this.#take(this.#decoder.write(chunk)),
    error: error => this.emit('error', error),
    end: () => {
      const last = this.#partial + this.#decoder.end()
      if (last) this.#deliver(last)
      this.close()
    },
  }

  /** @param {any} first Options, or the input. @param {any} [second] */
  constructor(first, second) {
    super()
    const { input, output, terminal, prompt = '> ', signal } = first?.input ? first : /** @type {any} */ ({ input: first, output: second })
    if (terminal) throw unsupported('node:readline with a terminal')
    if (typeof input?.on !== 'function') throw coded('ERR_INVALID_ARG_TYPE', 'The "input" must be a readable stream')
    Object.assign(this, { input, output, terminal: false, closed: false })
    this.#prompt = prompt
    for (const [name, listener] of Object.entries(this.#listeners)) input.on(name, listener)
    input.resume()
    if (signal?.aborted) queueMicrotask(() => this.close())
    signal?.addEventListener('abort', () => this.close())
  }

  /** @param {string} text */
  #take(text) {
    if (!text) return
    const lines = text.slice(this.#afterReturn && text[0] === '\n' ? 1 : 0).split(/\r\n|\n|\r/)
    this.#afterReturn = text.endsWith('\r')
    lines[0] = this.#partial + lines[0]
    this.#partial = lines.pop() ?? ''
    for (const line of lines) this.#deliver(line)
  }

  /** @param {string} line */
  #deliver(line) {
    const answer = this.#answer
    this.#answer = null
    if (answer) answer(line)
    else this.emit('line', line)
  }

  /** @param {string} query @param {any} options @param {any} [callback] */
  question(query, options, callback = options) {
    if (this.closed) throw coded('ERR_USE_AFTER_CLOSE', 'readline was closed', Error)
    if (options?.signal?.aborted) return
    options?.signal?.addEventListener('abort', () => this.#answer === callback && (this.#answer = null))
    this.#answer = callback
    this.output?.write(query)
  }

  /** @param {unknown} chunk */
  write(chunk) { this.#listeners.data(chunk) }
  prompt() { this.output?.write(this.#prompt) }
  getPrompt() { return this.#prompt }
  /** @param {string} prompt */
  setPrompt(prompt) { this.#prompt = prompt }

  pause() {
    this.input.pause()
    this.emit('pause')
    return this
  }

  resume() {
    this.input.resume()
    this.emit('resume')
    return this
  }

  close() {
    if (this.closed) return
    for (const [name, listener] of Object.entries(this.#listeners)) this.input.off(name, listener)
    this.pause().closed = true
    this.emit('close')
  }

  [Symbol.asyncIterator]() {
    const events = this.closed ? [] : EventEmitter.on(this, 'line', { close: ['close'] })
    return (async function* () {
      for await (const [line] of events) yield line
    })()
  }
}

export class PromiseInterface extends Interface {
  /** @param {string} query @param {{ signal?: AbortSignal }} options */
  question(query, { signal } = {}) {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw aborted(signal)
      signal?.addEventListener('abort', () => reject(aborted(signal)))
      super.question(query, { signal }, resolve)
    })
  }
}

import { TextDecoder, TextEncoder } from '../encoding.js'
import { ReadableStream, quietPromise } from './readable.js'
import { WritableStream } from './writable.js'

/** @typedef {TransformStreamDefaultController} Controller */

export class TransformStream {
  /** @param {any} transformer @param {object} [writableStrategy] @param {object} [readableStrategy] */
  constructor(transformer = {}, writableStrategy, readableStrategy) {
    /** The controllers of the two sides. @type {any} */
    const sides = {}
    let wanted = quietPromise()
    /** @param {unknown} error */
    function refuseInput(error) {
      sides.input.error(error)
      wanted.reject(error)
    }
    const controller = {
      get desiredSize() { return sides.output.desiredSize },
      /** @param {unknown} chunk */
      enqueue(chunk) {
        wanted = quietPromise()
        sides.output.enqueue(chunk)
      },
      /** @param {unknown} error */
      error(error) {
        sides.output.error(error)
        refuseInput(error)
      },
      terminate() {
        sides.output.close()
        refuseInput(new TypeError('The TransformStream was terminated'))
      },
    }
    /** @param {(chunk?: unknown) => Promise<void>} step */
    const failingBoth = step => (/** @type {unknown} */ chunk) => step(chunk).catch(error => {
      controller.error(error)
      throw error
    })
    this.readable = new ReadableStream({
      start: (/** @type {unknown} */ output) => void (sides.output = output),
      pull: () => wanted.resolve(),
      cancel: refuseInput,
    }, { highWaterMark: 0, ...readableStrategy })
    this.writable = new WritableStream({
      start: (/** @type {any} */ input) => {
        sides.input = input
        input.signal.addEventListener('abort', () => controller.error(input.signal.reason))
        return failingBoth(async () => transformer.start?.(controller))(undefined)
      },
      write: failingBoth(async chunk => {
        await wanted.promise
        await (transformer.transform ? transformer.transform(chunk, controller) : controller.enqueue(chunk))
      }),
      close: failingBoth(async () => {
        await transformer.flush?.(controller)
        sides.output.close()
      }),
    }, writableStrategy)
  }
}

export class TextDecoderStream extends TransformStream {
  /** @param {string} [label] @param {object} [options] */
  constructor(label, options) {
    const decoder = new TextDecoder(label, options)
    /** @param {Controller} controller @param {string} text */
    const pass = (controller, text) => text && controller.enqueue(text)
    super({
      transform: (/** @type {Uint8Array} */ chunk, /** @type {Controller} */ controller) => pass(controller, decoder.decode(chunk, { stream: true })),
      flush: (/** @type {Controller} */ controller) => pass(controller, decoder.decode()),
    })
    this.encoding = decoder.encoding
  }
}

export class TextEncoderStream extends TransformStream {
  encoding = 'utf-8'

  constructor() {
    /** The first half of a surrogate pair. */
    let held = ''
    /** @param {Controller} controller @param {string} text */
    const pass = (controller, text) => text && controller.enqueue(new TextEncoder().encode(text))
    super({
      /** @param {string} chunk @param {Controller} controller */
      transform(chunk, controller) {
        const text = held + chunk
        held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : ''
        pass(controller, text.slice(0, text.length - held.length))
      },
      flush: (/** @type {Controller} */ controller) => pass(controller, held),
    })
  }
}

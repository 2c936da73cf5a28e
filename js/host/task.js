// Work that Rust does in the background, one request at a time. `src/plugin/node/task.rs` is the other end.
import { closeChannel, openChannel, setReferenced } from './port.js'

export class Task {
  #handle
  /** @type {((reason: unknown) => void) | undefined} */
  #reject
  #channel = 0
  #referenced = true

  /** @param {import('qdsh:native').TaskHandle} handle */
  constructor(handle) { this.#handle = handle }

  /** @param {Uint8Array} bytes @returns {Promise<any>} */
  ask(bytes = new Uint8Array()) {
    return new Promise((resolve, reject) => {
      this.#reject = reject
      this.#channel = openChannel((event, data) => {
        closeChannel(this.#channel)
        if (event === 'done') resolve(data)
        else reject(Object.assign(new Error(data.message), data))
      })
      setReferenced(this.#channel, this.#referenced)
      if (!this.#handle.ask(this.#channel, bytes)) this.close()
    })
  }

  /** The next chunk of a stream, or `null` at its end. @returns {Promise<Uint8Array | null>} */
  async read() {
    const chunk = await this.ask()
    return chunk === null ? null : /** @type {any} */ (Uint8Array).fromBase64(chunk)
  }

  /** Lets pending requests keep a script running, as they do at first. */
  ref() { return (setReferenced(this.#channel, (this.#referenced = true)), this) }
  unref() { return (setReferenced(this.#channel, (this.#referenced = false)), this) }

  /** Cancels the work. A pending request fails with `reason`. @param {unknown} [reason] */
  close(reason = new Error('the stream is closed')) {
    this.#handle.close()
    closeChannel(this.#channel)
    this.#reject?.(reason)
  }
}

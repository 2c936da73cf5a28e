// The piped streams of a process, as Node's streams.
import { call, request } from '../../host/methods.js'
import buffer from '../../node/buffer.js'
import streams from '../../node/stream.js'

const { Buffer } = buffer
const { Readable, Writable } = streams

/** @type {(handle: number) => (error: unknown, done: (error: unknown) => void) => void} */
const dropping = handle => (error, done) => (call('drop', handle), done(error))

/** @param {number} handle */
export function readable(handle) {
  /** @param {string} chunk Empty at the end. */
  const take = chunk => {
    if (!chunk) call('drop', handle)
    stream.push(chunk ? Buffer.from(chunk, 'base64') : null)
  }
  const read = () => void request('subprocess.read', handle).then(take, error => stream.destroy(error))
  const stream = new Readable({ read, destroy: dropping(handle) })
  // Reads ahead, so that a short output that is never read does not keep its pipe open.
  stream.read(0)
  return stream
}

/** @param {number} handle */
export function writable(handle) {
  return new Writable({
    /** @type {(chunk: any, encoding: string, done: (error?: unknown) => void) => void} */
    write: (chunk, _, done) => void request('subprocess.write', [handle, Buffer.from(chunk).toString('base64')]).then(() => done(), done),
    /** @param {() => void} done */
    final: done => (call('drop', handle), done()),
    destroy: dropping(handle),
  })
}

// Reads and writes the bodies of Node's requests and responses.
import { Blob, bytesOf } from '../../globals/blob.js'

const MAX_BUFFERED_MIB = 64

/** @type {(res: any, status: number, text: string, headers?: object) => void} */
export const sendText = (res, status, text, headers) => void res.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }).end(`${text}\n`)

/**
 * The whole body of a request. If that is too large, this answers so and returns `undefined`.
 * @param {any} req
 * @param {any} res
 * @returns {Promise<Uint8Array | undefined>}
 */
export async function readBody(req, res) {
  const chunks = []
  const isTooLarge = (/** @type {number} */ size) => size > MAX_BUFFERED_MIB << 20
  const refuse = () => void sendText(res, 413, `the body is larger than ${MAX_BUFFERED_MIB} MiB`, { connection: 'close' })
  if (isTooLarge(Number(req.headers['content-length']))) return refuse()
  let size = 0
  for await (const chunk of req) {
    if (isTooLarge((size += chunk.length))) return refuse()
    chunks.push(chunk)
  }
  return bytesOf(new Blob(chunks))
}

/**
 * A signal that aborts if the client leaves before the response is complete.
 * @param {any} res
 */
export function signalOf(res) {
  const controller = new AbortController()
  res.once('close', () => res.writableEnded || controller.abort())
  return controller.signal
}

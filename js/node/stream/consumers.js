import { Buffer, toBuffer } from '../internal/stream/base.js'

/** @typedef {AsyncIterable<unknown>} Source */

/** @param {Source} stream @returns {Promise<any>} */
async function buffer(stream) {
  /** @type {any[]} */
  const chunks = []
  for await (const chunk of stream) chunks.push(toBuffer(chunk))
  return Buffer.concat(chunks)
}

/** @param {Source} stream */
const text = async stream => new TextDecoder().decode(await buffer(stream))

export default {
  buffer,
  text,
  /** @param {Source} stream */
  json: async stream => JSON.parse(await text(stream)),
  /** @param {Source} stream */
  arrayBuffer: async stream => new Uint8Array(await buffer(stream)).buffer,
  /** @param {Source} stream */
  blob: async stream => new Blob([new Uint8Array(await buffer(stream))]),
}

// `@deepseek-ai/dsh-util-crypto`, as plugins import it.
import { codec } from '../node/internal/codecs.js'

export const randomUUID = () => crypto.randomUUID()

/** @param {Uint8Array} bytes */
export const bytesToBase64 = bytes => codec('base64').decode(bytes)

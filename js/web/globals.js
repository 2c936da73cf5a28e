// The globals of Node that QuickJS lacks. Each is compiled when first used, so an unused one costs nothing.
import native from 'qdsh:native'

/** @type {Record<string, string[]>} */
const NAMED = {
  'qdsh:web/timers.js': ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
  'qdsh:web/url.js': ['URL', 'URLSearchParams'],
  'qdsh:web/encoding.js': ['TextEncoder', 'TextDecoder'],
  'qdsh:web/events.js': ['Event', 'CustomEvent', 'EventTarget', 'AbortController', 'AbortSignal'],
  'qdsh:web/clone.js': ['structuredClone'],
  'qdsh:web/crypto.js': ['crypto'],
  'qdsh:web/streams/readable.js': ['ReadableStream', 'ReadableStreamDefaultReader'],
  'qdsh:web/streams/writable.js': ['WritableStream'],
  'qdsh:web/streams/transform.js': ['TransformStream', 'TextDecoderStream', 'TextEncoderStream'],
  'qdsh:web/blob.js': ['Blob', 'File', 'FormData'],
  'qdsh:web/headers.js': ['Headers'],
  'qdsh:web/messages.js': ['Request', 'Response'],
  'qdsh:web/fetch.js': ['fetch'],
  'qdsh:web/intl.js': ['Intl'],
}

/**
 * @param {string} name
 * @param {() => unknown} load
 */
function lazy(name, load) {
  /** @param {unknown} value */
  const settle = value => {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true })
    return value
  }
  Object.defineProperty(globalThis, name, { get: () => settle(load()), set: settle, configurable: true })
}

for (const [module, names] of Object.entries(NAMED)) {
  for (const name of names) lazy(name, () => native.load(module)[name])
}
lazy('global', () => globalThis)
lazy('console', () => native.load('qdsh:node/console.js').default)
lazy('process', () => native.load('qdsh:node/process.js').default)
lazy('Buffer', () => native.load('qdsh:node/buffer.js').default.Buffer)

// The globals of Node that QuickJS lacks. Each is compiled when first used, so an unused one costs nothing.
import native from 'qdsh:native'

/** @type {Record<string, string[]>} */
const NAMED = {
  'qdsh:globals/timers.js': ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
  'qdsh:globals/url.js': ['URL', 'URLSearchParams'],
  'qdsh:globals/encoding.js': ['TextEncoder', 'TextDecoder'],
  'qdsh:globals/events.js': ['Event', 'CustomEvent', 'EventTarget', 'AbortController', 'AbortSignal'],
  'qdsh:globals/clone.js': ['structuredClone'],
  'qdsh:globals/channel.js': ['MessageChannel', 'MessagePort'],
  'qdsh:globals/navigator.js': ['navigator'],
  'qdsh:globals/crypto.js': ['crypto'],
  'qdsh:globals/streams/readable.js': ['ReadableStream', 'ReadableStreamDefaultReader'],
  'qdsh:globals/streams/writable.js': ['WritableStream'],
  'qdsh:globals/streams/transform.js': ['TransformStream', 'TextDecoderStream', 'TextEncoderStream'],
  'qdsh:globals/blob.js': ['Blob', 'File', 'FormData'],
  'qdsh:globals/headers.js': ['Headers'],
  'qdsh:globals/messages.js': ['Request', 'Response'],
  'qdsh:globals/fetch.js': ['fetch'],
  'qdsh:globals/websocket.js': ['WebSocket', 'MessageEvent', 'CloseEvent'],
  'qdsh:globals/intl.js': ['Intl'],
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

// QuickJS's own versions ignore the time zone that is asked for, and so give the wrong time.
for (const kind of ['', 'Date', 'Time']) {
  /** @this {Date} @param {unknown[]} args */
  const value = function (...args) { return native.load('qdsh:globals/intl/dates.js').toLocaleString(this, kind, ...args) }
  Object.defineProperty(Date.prototype, `toLocale${kind}String`, { value })
}

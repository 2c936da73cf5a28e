import native from 'qdsh:native'
import { TextDecoder, TextEncoder } from '../globals/encoding.js'
import { deepEqual } from './internal/equal.js'
import { coded, wrongType } from './internal/errors.js'
import { format, formatWithOptions } from './internal/format.js'
import { inspect } from './internal/inspect.js'
import { lazyFunctions, load } from './internal/lazy.js'
import types from './util/types.js'

/** @param {any} original */
function promisify(original) {
  if (typeof original !== 'function') throw wrongType('original', 'a function', original)
  /** @this {unknown} @param {unknown[]} args */
  function promised(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value)))
    })
  }
  // Promisifying the result again must change nothing: it would never call back.
  const result = original[promisify.custom] ?? promised
  return Object.defineProperty(result, promisify.custom, { value: result, configurable: true })
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom')

/** @param {Function} original */
const callbackify = original =>
  /** @this {unknown} @param {any[]} args */
  function (...args) {
    const callback = args.pop()
    const fail = (/** @type {unknown} */ reason) => callback(reason || Object.assign(coded('ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value', Error), { reason }))
    original.apply(this, args).then((/** @type {unknown} */ value) => callback(null, value), fail)
  }

/** @param {Function} original @param {string} message */
function deprecate(original, message) {
  let warned = false
  function warn() {
    if (!warned) native.print(`DeprecationWarning: ${message}\n`)
    warned = true
  }
  return new Proxy(original, { apply: (...args) => (warn(), Reflect.apply(...args)), construct: (...args) => (warn(), Reflect.construct(...args)) })
}

/** @param {string} section */
function debuglog(section) {
  const { env, pid } = native.load('node:process').default
  const enabled = `${env.NODE_DEBUG ?? ''}`.toLowerCase().split(',').some(name => name === '*' || name === section.toLowerCase())
  /** @param {unknown[]} values */
  const log = (...values) => void (enabled && native.print(`${section.toUpperCase()} ${pid}: ${format(...values)}\n`))
  return Object.assign(log, { enabled })
}

/** @param {Function} child @param {Function} parent */
function inherits(child, parent) {
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true })
  Object.setPrototypeOf(child.prototype, parent.prototype)
}

// oxlint-disable-next-line no-control-regex -- terminal sequences begin with ESC
const TERMINAL_SEQUENCE = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/g

export default {
  TextDecoder, TextEncoder, callbackify, debuglog, deprecate, format, formatWithOptions, inherits, inspect, promisify, types,
  ...lazyFunctions('internal/parse-args.js', 'parseArgs'),
  ...lazyFunctions('internal/text.js', 'styleText parseEnv'),
  /** Not through `lazyFunctions`, which would add a call of its own. */
  get getCallSites() { return load('internal/call-sites.js').getCallSites },
  debug: debuglog,
  isArray: Array.isArray,
  /** @param {AbortSignal} signal */
  aborted: signal => new Promise(resolve => (signal.aborted ? resolve(undefined) : signal.addEventListener('abort', resolve, { once: true }))),
  /** @param {number} errno */
  getSystemErrorName: errno => Object.entries(native.systemFacts().errno).find(([, number]) => number === -errno)?.[0] ?? `Unknown system error ${errno}`,
  /** @param {unknown} left @param {unknown} right */
  isDeepStrictEqual: (left, right) => deepEqual(left, right, true),
  /** @param {string} text */
  stripVTControlCharacters: text => text.replace(TERMINAL_SEQUENCE, ''),
  /** @param {unknown} text */
  toUSVString: text => `${text}`.toWellFormed(),
}

// The runtime shared by every script in a worker process: a global object with only the language's built-ins, a clock
// and random numbers that repeat when a run is resumed, and JSON calls to the parent process.

/**
 * @typedef {'deliberate' | 'reference' | 'engine'} ThrowKind
 *
 * @typedef {object} Native
 * @property {(id: number, json: string) => void} call
 * @property {(text: string) => void} log
 * @property {(title: string) => void} phase
 * @property {(json: string) => void} threw Reports an item that a throw made null.
 * @property {(message: string) => never} refuse Ends the run at the script's current line.
 * @property {(error: unknown, advice: string) => never} abort Ends the run, reporting the line where `error` was created.
 * @property {(error: unknown) => string} describe The error's message and line.
 * @property {() => number} now
 * @property {() => number} random
 *
 * @typedef {Omit<Native, 'call'> & { call: (request: object, name: string) => Promise<unknown> }} Host
 *
 * @typedef {object} Environment What a prelude returns.
 * @property {Record<string, unknown>} globals
 * @property {(error: unknown) => string} advise Text to add to an error that ends the script.
 */

const MAX_DEPTH = 100
const LANGUAGE_GLOBALS = /^(?!DOM)[A-Z]|^(eval|globalThis|undefined|is(Finite|NaN)|parse(Float|Int)|(un)?escape|(en|de)codeURI(Component)?)$/

/**
 * JSON text for a value. Values that `JSON.stringify` would silently drop or alter are refused.
 * @param {unknown} root
 * @param {string} name What to call the value in an error.
 * @param {Native['refuse']} refuse
 */
function encode(root, name, refuse) {
  /** @type {unknown[]} */
  const parents = []
  /** @type {string[]} */
  const keys = []
  /** @param {string} what */
  const reject = what => {
    const path = keys.slice(1).join('.')
    return refuse(`${name} must be plain JSON data, but ${path ? `\`${path}\`` : 'it'} is ${what}`)
  }
  const text = JSON.stringify(root, function (key, value) {
    while (parents.length > 0 && parents.at(-1) !== this) parents.pop()
    keys.length = parents.length
    keys.push(key)
    const type = typeof value
    if (type === 'function' || type === 'symbol') reject(`a ${type}`)
    if (type === 'bigint') reject('a BigInt; convert it with String() or Number()')
    if (type === 'number' && !Number.isFinite(value)) reject(String(value))
    if (type !== 'object' || value === null) return value
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
    if (kind === 'Promise') reject('a promise; await it first')
    if (kind !== 'Object' && kind !== 'Array') reject(`of type ${kind}; convert it to an array, object or string`)
    if (parents.includes(value)) reject('a circular reference')
    if (parents.push(value) > MAX_DEPTH) refuse(`${name} nests over ${MAX_DEPTH} levels; flatten it`)
    return value
  }) ?? 'null'
  // Only a lone surrogate is written as such an escape. Matching `\\` too skips escaped backslashes.
  if (!text.includes('\\ud')) return text
  return text.replace(/\\(?:\\|ud[89a-f]..)/g, escape => (escape === '\\\\' ? escape : '\ufffd'))
}

/** @param {Native} native */
function prepareGlobals({ now, random }) {
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!LANGUAGE_GLOBALS.test(name)) Reflect.deleteProperty(globalThis, name)
  }
  Math.random = random
  Date.now = now
  globalThis.Date = new Proxy(Date, {
    apply: Real => new Real(now()).toString(),
    construct: (Real, values, target) => Reflect.construct(Real, values.length > 0 ? values : [now()], target),
  })
  Reflect.set(Date.prototype, 'constructor', Date)
}

/** @param {Native} native */
export default function createHost(native) {
  /** @type {Map<number, (value: unknown) => void>} */
  const waiting = new Map()
  let lastId = 0

  /** @type {Host['call']} */
  function call(request, name) {
    const json = encode(request, name, native.refuse)
    const id = ++lastId
    native.call(id, json)
    return new Promise(resolve => waiting.set(id, resolve))
  }

  return {
    /**
     * @template Settings
     * @param {(host: Host, settings: Settings) => Environment} prelude
     * @param {Settings} settings
     * @param {() => Promise<unknown>} main
     */
    async run(prelude, settings, main) {
      prepareGlobals(native)
      const { globals, advise } = prelude({ ...native, call }, settings)
      Object.assign(globalThis, globals)
      try {
        return encode(await main(), 'the result', native.refuse)
      } catch (error) {
        return native.abort(error, advise(error))
      }
    },

    /**
     * @param {number} id
     * @param {unknown} value
     */
    answer(id, value) {
      const resolve = waiting.get(id) ?? native.refuse(`call ${id} is not waiting for an answer`)
      waiting.delete(id)
      resolve(value)
    },

    isWaiting: () => waiting.size > 0,
  }
}

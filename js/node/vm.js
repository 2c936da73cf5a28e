// A context is a realm with its own globals and built-in classes. As in Node, it is no defence against hostile code.
import native from 'qdsh:native'
import { coded, string, unsupported, wrongType } from './internal/errors.js'

/** QuickJS gives these to every realm, and Node does not. */
const NON_LANGUAGE_GLOBALS = ['queueMicrotask', 'performance', 'atob', 'btoa', 'DOMException']

/** The realm behind each contextified object, and the names that the realm reads from the object. */
/** @type {WeakMap<object, ReturnType<typeof native.newRealm> & { linked: Set<PropertyKey> }>} */
const realms = new WeakMap()

/** @param {any} options @returns {any} */
const toOptions = options => (typeof options === 'string' ? { filename: options } : (options ?? {}))

/** @param {any} options */
function timeoutOf({ timeout, breakOnSigint }) {
  if (breakOnSigint) throw unsupported('The breakOnSigint option of node:vm')
  if (timeout === undefined || (Number.isInteger(timeout) && timeout > 0 && timeout < 2 ** 32)) return timeout
  throw coded('ERR_OUT_OF_RANGE', 'The "timeout" must be a positive integer', RangeError)
}

/** @param {object} sandbox @param {any} options */
function createContext(sandbox = {}, { codeGeneration, microtaskMode } = {}) {
  if (typeof sandbox !== 'object' || sandbox === null) throw wrongType('object', 'an object', sandbox)
  if (codeGeneration?.strings === false) throw unsupported('The codeGeneration.strings option of node:vm')
  if (microtaskMode) throw unsupported('The microtaskMode option of node:vm')
  if (realms.has(sandbox)) return sandbox
  const realm = native.newRealm(native.evaluate)
  for (const name of NON_LANGUAGE_GLOBALS) delete realm.global[name]
  realms.set(sandbox, { ...realm, linked: new Set() })
  return sandbox
}

/** Runs with the object's properties as globals, and then copies any new globals to the object. @param {any} sandbox @param {Parameters<typeof native.evaluate>} args */
function runInside(sandbox, ...args) {
  const realm = realms.get(sandbox)
  if (!realm) throw wrongType('contextifiedObject', 'a vm context', sandbox)
  const { global, linked } = realm
  for (const name of linked) if (!(name in sandbox) && Reflect.deleteProperty(global, name)) linked.delete(name)
  for (const name of Reflect.ownKeys(sandbox)) {
    const accessor = { get: () => sandbox[name], set: (/** @type {unknown} */ value) => void Reflect.set(sandbox, name, value) }
    // What `var` or `function` declared cannot become an accessor.
    if (Reflect.defineProperty(global, name, { ...accessor, enumerable: true, configurable: true })) linked.add(name)
    else Reflect.set(global, name, sandbox[name])
  }
  try {
    return realm.evaluate(...args)
  } finally {
    for (const [name, own] of Object.entries(Object.getOwnPropertyDescriptors(global))) {
      if (own.enumerable && 'value' in own) Reflect.set(sandbox, name, own.value)
    }
  }
}

class Script {
  #source
  #filename

  /** @param {string} code @param {unknown} [options] */
  constructor(code, options) {
    const { filename = 'evalmachine.<anonymous>', lineOffset = 0 } = toOptions(options)
    this.#source = '\n'.repeat(Math.max(lineOffset, 0)) + code
    this.#filename = string(filename, 'filename')
    native.checkSyntax(this.#source, filename)
  }

  /** @param {unknown} [options] */
  runInThisContext(options) { return native.evaluate(this.#source, this.#filename, timeoutOf(toOptions(options))) }

  /** @param {object} sandbox @param {unknown} [options] */
  runInContext(sandbox, options) { return runInside(sandbox, this.#source, this.#filename, timeoutOf(toOptions(options))) }

  /** @param {object} [sandbox] @param {unknown} [options] */
  runInNewContext(sandbox, options) {
    const { contextCodeGeneration: codeGeneration, microtaskMode } = toOptions(options)
    return this.runInContext(createContext(sandbox, { codeGeneration, microtaskMode }), options)
  }
}

/** @param {string} code @param {string[]} params @param {any} options */
function compileFunction(code, params = [], options = {}) {
  if (options.contextExtensions?.length) throw unsupported('The contextExtensions option of node:vm')
  const script = new Script(`(function (${params.join(', ')}) {${code}\n})`, options)
  return options.parsingContext ? script.runInContext(options.parsingContext) : script.runInThisContext()
}

export default {
  Script,
  createContext,
  compileFunction,
  /** @param {object} object */
  isContext: object => realms.has(object),
  /** @param {string} code @param {unknown} [options] */
  createScript: (code, options) => new Script(code, options),
  /** @param {string} code @param {unknown} [options] */
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(options),
  /** @param {string} code @param {object} sandbox @param {unknown} [options] */
  runInContext: (code, sandbox, options) => new Script(code, options).runInContext(sandbox, options),
  /** @param {string} code @param {object} [sandbox] @param {unknown} [options] */
  runInNewContext: (code, sandbox, options) => new Script(code, options).runInNewContext(sandbox, options),
}

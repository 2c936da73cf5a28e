// Stubs for APIs that qdsh does not support. They let a plugin load, and throw an error that names the API when used.
import { placeOf, report } from './errors.js'

/** @type {WeakMap<object, string>} The name of the API behind each stub. */
export const stubs = new WeakMap()

/** @type {Map<string, { member: string, error: Error }>} One entry for each source location and member. */
export const unsupportedUses = new Map()

/**
 * Throws. It warns as well, since plugins often catch and carry on.
 * @param {string} member
 * @returns {never}
 */
export function refuse(member) {
  const error = Object.assign(new Error(`${member} is not supported by qdsh`), { code: 'ERR_NOT_SUPPORTED' })
  unsupportedUses.set(`${placeOf(error)} ${member}`, { member, error })
  report(error, 'a plugin needs more than qdsh has')
  throw error
}

/**
 * A value that throws when it is called or constructed, or when a property is read.
 * @param {string} name
 * @returns {any}
 */
export function unsupported(name) {
  // Extending, binding, awaiting or printing a stub does not count as using it.
  const harmless = (/** @type {Function} */ target, /** @type {string | symbol} */ key) =>
    typeof key === 'symbol' || key in target || key === 'then' || key === 'toJSON' || key === '__esModule'
  const stub = new Proxy(function () {}, {
    apply: () => refuse(name),
    construct: () => refuse(name),
    get: (target, key) => (harmless(target, key) ? Reflect.get(target, key) : refuse(name)),
  })
  stubs.set(stub, name)
  return stub
}

/**
 * Adds a stub for each of `names` that the module does not have.
 * @template {object} T
 * @param {T} module
 * @param {string} moduleName
 * @param {string[]} names
 */
export function complete(module, moduleName, names) {
  for (const name of names) {
    if (name === 'default' || name in module) continue
    Object.defineProperty(module, name, { value: unsupported(`${moduleName}.${name}`), writable: true, configurable: true })
  }
  return module
}

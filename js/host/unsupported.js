// Stand-ins for what qdsh lacks. They let a plugin load, and say what is missing if it is ever used.

/**
 * A value that throws when it is called, constructed or looked into.
 * @param {string} name
 * @returns {any}
 */
export function unsupported(name) {
  const refuse = () => {
    throw Object.assign(new Error(`${name} is not supported by qdsh`), { code: 'ERR_NOT_SUPPORTED' })
  }
  // Being extended, bound, awaited or printed is not yet being used.
  const harmless = (/** @type {Function} */ target, /** @type {string | symbol} */ key) =>
    typeof key === 'symbol' || key in target || key === 'then' || key === 'toJSON' || key === '__esModule'
  return new Proxy(function () {}, {
    apply: refuse,
    construct: refuse,
    get: (target, key) => (harmless(target, key) ? Reflect.get(target, key) : refuse()),
  })
}

/**
 * Fills in the members of a module that it does not have.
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

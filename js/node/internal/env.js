// `process.env`. Its values are strings, and on Windows its names ignore letter case.

/** @param {Record<string, string>} vars @param {boolean} ignoreCase @returns {Record<string, string>} */
export function createEnv(vars, ignoreCase) {
  if (!ignoreCase) return new Proxy(vars, { set: (_, name, value) => Reflect.set(vars, name, String(value)) })
  /** The spelling that the variable already has, if it exists. @param {string | symbol} name */
  function spelled(name) {
    if (typeof name !== 'string' || Object.hasOwn(vars, name)) return name
    const upper = name.toUpperCase()
    return Object.keys(vars).find(known => known.toUpperCase() === upper) ?? name
  }
  return new Proxy(vars, {
    get: (_, name) => Reflect.get(vars, spelled(name)),
    has: (_, name) => Reflect.has(vars, spelled(name)),
    set: (_, name, value) => Reflect.set(vars, spelled(name), String(value)),
    deleteProperty: (_, name) => Reflect.deleteProperty(vars, spelled(name)),
    getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(vars, spelled(name)),
  })
}

// Gives QuickJS's call sites the rest of V8's methods. `depd`, which `express` uses, calls them as it loads.

const previous = Reflect.get(Error, 'prepareStackTrace')
Reflect.set(Error, 'prepareStackTrace', (/** @type {unknown} */ _, /** @type {unknown[]} */ sites) => sites[0])
const prototype = Object.getPrototypeOf(new Error().stack)
Reflect.set(Error, 'prepareStackTrace', previous)

// QuickJS keeps no receiver, so every site is that of a plain call.
Object.assign(prototype, {
  isEval: () => false,
  isAsync: () => false,
  isToplevel: () => true,
  getEvalOrigin() {},
  getThis() {},
  getTypeName: () => null,
  getMethodName: () => null,
  /** @this {any} */
  getScriptNameOrSourceURL() { return this.getFileName() },
  /** @this {any} */
  toString() {
    const place = `${this.getFileName()}:${this.getLineNumber()}:${this.getColumnNumber()}`
    return this.getFunctionName() ? `${this.getFunctionName()} (${place})` : place
  },
})

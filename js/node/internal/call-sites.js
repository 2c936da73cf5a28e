// Gives QuickJS's call sites the rest of V8's methods. `depd`, which `express` uses, calls them as it loads.

/** The calls under way, starting with the caller's. @returns {any[]} */
function capture() {
  const previous = Reflect.get(Error, 'prepareStackTrace')
  Reflect.set(Error, 'prepareStackTrace', (/** @type {unknown} */ _, /** @type {unknown[]} */ sites) => sites)
  const sites = /** @type {any} */ (new Error().stack)
  Reflect.set(Error, 'prepareStackTrace', previous)
  return sites.slice(1)
}

/** `util.getCallSites`. Loggers such as `pino` call it if it exists. */
export const getCallSites = (count = 10) => capture().slice(1).filter(site => !site.isNative()).slice(0, count).map(site => ({
  functionName: site.getFunctionName() ?? '', scriptName: site.getFileName(), lineNumber: site.getLineNumber(), columnNumber: site.getColumnNumber(),
}))

// QuickJS keeps no receiver, so every site is that of a plain call.
Object.assign(Object.getPrototypeOf(capture()[0]), {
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

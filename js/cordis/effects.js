// An effect is a function that sets something up and returns a function to undo it.

/** @typedef {() => unknown} Undo */

/**
 * Gathers the undo functions of whatever an effect returned: one, a promise of one, or a generator of several.
 * @param {any} result
 * @param {Undo[]} undos
 * @returns {Promise<void> | undefined} A promise if some of them arrive asynchronously.
 */
export function collect(result, undos) {
  if (typeof result === 'function') undos.push(result)
  else if (typeof result?.then === 'function') return result.then((/** @type {unknown} */ late) => collect(late, undos))
  else if (result?.[Symbol.asyncIterator]) return drain(result, undos)
  else if (typeof result === 'object' && result?.[Symbol.iterator]) for (const undo of result) collect(undo, undos)
}

/**
 * @param {AsyncIterable<unknown>} source
 * @param {Undo[]} undos
 */
async function drain(source, undos) {
  for await (const undo of source) collect(undo, undos)
}

/**
 * Runs the undo functions, newest first. It is synchronous until one returns a promise, and a failure does not stop the rest.
 * @param {Undo[]} undos
 * @param {(error: unknown) => void} report
 * @returns {Promise<void> | undefined}
 */
export function unwind(undos, report) {
  for (let undo; (undo = undos.pop()); ) {
    try {
      const result = undo()
      if (result instanceof Promise) return result.catch(report).then(() => unwind(undos, report))
    } catch (error) {
      report(error)
    }
  }
}

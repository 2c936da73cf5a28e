// What the user has typed or chosen and not sent yet.

/**
 * A value that outlasts a reload. Each tab keeps its own. A new tab starts from the latest of any tab, since a
 * restarted server opens one.
 * @template Value
 * @param {string} key @param {Value} empty
 */
export function stored(key, empty) {
  /** @type {Value} */
  let value = empty
  const name = `unsent ${key}`
  try {
    value = JSON.parse(sessionStorage.getItem(name) ?? localStorage.getItem(name) ?? 'null') ?? empty
  } catch {
    // A damaged entry counts as none.
  }
  return {
    get: () => value,
    /** @param {Value} newer */
    set(newer) {
      const json = JSON.stringify((value = newer))
      try {
        sessionStorage.setItem(name, json)
        if (json === JSON.stringify(empty)) localStorage.removeItem(name)
        else localStorage.setItem(name, json)
      } catch {
        // With the browser's storage full, the value still lasts as long as the page.
      }
    },
  }
}

// Members whose code is compiled only when a plugin first uses them.
import native from 'qdsh:native'

/** @type {Map<string, any>} */
const loaded = new Map()

/** The namespace of a file in `js/node`. @param {string} path */
export function load(path) {
  if (!loaded.has(path)) loaded.set(path, native.load(`qdsh:node/${path}`.replace('node/../', '')))
  return loaded.get(path)
}

/** Functions that stand for the exports `names` of a file. @param {string} path @param {string} names @returns {Record<string, (...args: any[]) => any>} */
export const lazyFunctions = (path, names) =>
  Object.fromEntries(names.split(' ').map(name => [name, (/** @type {unknown[]} */ ...args) => load(path)[name](...args)]))

/** A class that stands for the export `name` of a file. It can be extended, and called as `Class.call(this)`. @param {string} path @param {string} name */
export function lazyClass(path, name) {
  const real = () => load(path)[name]
  return new Proxy(function () {}, {
    apply: (_, self, args) => Reflect.apply(real(), self, args),
    construct: (_, args, target) => Reflect.construct(real(), args, target),
    get: (_, key) => real()[key],
  })
}

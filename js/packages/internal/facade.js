// What the facades of `src/plugin/loader/dsh.rs` call, to stand in for the modules and names of dsh that qdsh lacks.
import native from 'qdsh:native'
import { refuse, stubs, unsupported } from '../../host/unsupported.js'

/** What promises, printers and the interop code of bundlers look for on any object. */
const PROBES = ['then', 'toJSON', '__esModule']

/** @type {Map<string, any>} One stub for a name, whoever imports it. */
const made = new Map()

/** @param {string} specifier @param {string} key */
export function stub(specifier, key) {
  const name = key === 'default' || key === 'apply' ? specifier : `${specifier}.${key}`
  // A lacking constant must not pass for text, a number or a list.
  const refuses = () => refuse(name)
  if (!made.has(name)) made.set(name, Object.assign(unsupported(name), { [Symbol.toPrimitive]: refuses, [Symbol.iterator]: refuses }))
  return made.get(name)
}

/** Whether a file asks if a name exists, as in `typeof llm.name`, `llm.name ?? other` or `if (llm.name)`. @type {(file: string, name: string) => boolean} */
function isTestedFor(file, name) {
  const { existsSync, readFileSync } = native.load('node:fs')
  if (!/^\w+$/.test(name) || !existsSync(file)) return false
  const source = readFileSync(file, 'utf8')
  const before = /(typeof |!|if ?\()([\w$]+\??\.)?$/
  const after = /^\s*(\?|\|\||&&|[!=]=)/
  for (let at = source.indexOf(name); at >= 0; at = source.indexOf(name, at + 1)) {
    const [left, right] = [source.slice(Math.max(0, at - 80), at), source.slice(at + name.length, at + name.length + 20)]
    if (/\w$/.test(left) || /^[\w(]/.test(right)) continue
    if (before.test(left) || after.test(right)) return true
  }
  return false
}

/**
 * A module's exports, with a stub for any other name. A name that the importer tests for stays undefined, since plugins
 * tell dsh's releases apart that way.
 * @param {object | undefined} ours @param {string} specifier @param {string} importer
 */
export function viewOf(ours, specifier, importer) {
  /** @type {(target: object, key: string | symbol) => unknown} */
  const get = (target, key) => {
    if (typeof key === 'symbol' || key in target || PROBES.includes(key) || (ours && key === 'default')) return Reflect.get(target, key)
    return isTestedFor(importer, key) ? undefined : stub(specifier, key)
  }
  // The stubs are on the prototype, which bundlers keep when they copy a module.
  const view = { __proto__: new Proxy({}, { get }), ...(ours ?? { default: stub(specifier, 'default'), apply: stub(specifier, 'apply') }) }
  if (!ours) stubs.set(view, specifier)
  return view
}

/** What `require` gives. @param {any} view @param {string} specifier */
export const required = (view, specifier) =>
  specifier === '@deepseek-ai/schemastery' ? view.default : Object.defineProperty(view, '__esModule', { value: true })

// Runs CommonJS. `src/plugin/loader/commonjs.rs` lets ES modules import it.
import native from 'qdsh:native'
import './call-sites.js'
import { coded, string } from './errors.js'
import { paths } from './path.js'

const PREFIX_ONLY = ['test', 'sqlite']
const names = native.builtinNames()
export const builtinModules = names.filter(name => !PREFIX_ONLY.includes(name))

/** @param {string} id */
export const isBuiltin = id => builtinModules.includes(id) || names.some(name => id === `node:${name}`)

/** @typedef {{ id: string, filename: string, path: string, exports: any, loaded: boolean, parent?: Module, require: Function }} Module */
/** @type {Record<string, Module>} */
const cache = Object.create(null)

/** The file of the script that this process runs. */
let mainFile = ''
/** @param {string} filename */
export const setMain = filename => void (mainFile = filename)

/** What `require` gives for a module inside qdsh. @type {Map<string, unknown>} */
const embedded = new Map()

/** @param {string} name */
function loadEmbedded(name) {
  if (!embedded.has(name)) {
    const namespace = native.load(name)
    embedded.set(name, namespace.default ?? namespace)
  }
  return embedded.get(name)
}

/** @param {Module} module */
function run(module) {
  const { filename, exports } = module
  const [format, source] = native.readModule(filename)
  if (format === 'json') module.exports = JSON.parse(source)
  else if (format === 'module') {
    const namespace = native.requireModule(filename)
    // Compiled code looks for this mark before it takes `default` for the default export.
    module.exports = 'default' in namespace ? Object.create(null, { __esModule: { value: true }, ...viewOf(namespace) }) : namespace
  } else {
    const wrapped = `(function (exports, require, module, __filename, __dirname) {${source.replace(/^#!/, '//')}\n})`
    native.evaluate(wrapped, filename, undefined).call(exports, exports, module.require, module, filename, module.path)
  }
}

/** @param {Record<string, unknown>} namespace */
const viewOf = namespace => Object.fromEntries(Object.keys(namespace).map(name => [name, { get: () => namespace[name], enumerable: true }]))

/** The exports of a file. In an import cycle they may be incomplete. @param {string} filename @param {Module} [parent] */
export function load(filename, parent) {
  if (cache[filename]) return cache[filename].exports
  const path = paths.dirname(filename)
  /** @type {Module} */
  const module = (cache[filename] = { id: filename, filename, path, exports: {}, loaded: false, parent, require: requireFor(filename) })
  try {
    run(module)
    module.loaded = true
  } finally {
    if (!module.loaded) delete cache[filename]
  }
  return module.exports
}

/** @param {string} from The file that requires. */
export function requireFor(from) {
  /** @param {string} id @param {{ paths?: string[] }} [options] */
  function resolve(id, { paths: folders } = {}) {
    if (isBuiltin(string(id, 'request'))) return id
    /** @type {any} */
    let cause
    for (const start of folders?.map(folder => paths.resolve(folder, 'index.js')) ?? [from]) {
      try {
        return native.resolve(id, start, 'require')
      } catch (error) {
        cause = error
      }
    }
    if (cause && cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause
    throw coded('MODULE_NOT_FOUND', `Cannot find module '${id}': ${cause?.message ?? 'no paths were given'}`, Error)
  }

  /** The folders in which `resolve` looks. @param {string} id */
  resolve.paths = id => {
    if (isBuiltin(string(id, 'request'))) return null
    const start = paths.dirname(from)
    if (/^\.\.?([/\\]|$)/.test(id)) return [start]
    const folders = [start]
    for (let parent; (parent = paths.dirname(folders[folders.length - 1])) !== folders.at(-1); ) folders.push(parent)
    return folders.filter(folder => paths.basename(folder) !== 'node_modules').map(folder => paths.join(folder, 'node_modules'))
  }

  /** @param {string} id */
  function require(id) {
    const name = isBuiltin(id) ? `node:${id.replace(/^node:/, '')}` : (native.linkDshModule(id, from) ?? resolve(id))
    return paths.isAbsolute(name) ? load(name, cache[from]) : loadEmbedded(name)
  }

  return Object.defineProperty(Object.assign(require, { resolve, cache }), 'main', { get: () => cache[mainFile], enumerable: true })
}

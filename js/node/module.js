import native from 'qdsh:native'
import { coded, string, unsupported } from './internal/errors.js'

const PREFIX_ONLY = ['test', 'sqlite']
const names = native.builtinNames()
const builtinModules = names.filter(name => !PREFIX_ONLY.includes(name))

/** @param {string} id */
const isBuiltin = id => builtinModules.includes(id) || names.some(name => id === `node:${name}`)

/** @param {string | { href: string }} filename */
function createRequire(filename) {
  const from = String(filename).startsWith('file:') ? native.load('node:url').fileURLToPath(filename) : filename
  if (typeof from !== 'string' || !from.startsWith('/')) {
    throw coded('ERR_INVALID_ARG_VALUE', 'createRequire needs a file URL or an absolute path')
  }
  /** @type {Record<string, { exports: unknown }>} */
  const cache = Object.create(null)

  /** @param {string} id @param {{ paths?: string[] }} [options] */
  function resolve(id, { paths } = {}) {
    if (isBuiltin(string(id, 'request'))) return id
    // A folder stands for a file inside it.
    const starts = (paths?.map(folder => `${folder}/`) ?? [from]).map(start => start.replace(/\/$/, '/index.js'))
    let cause
    for (const start of starts) {
      try {
        return native.resolve(id, start, 'require')
      } catch (error) {
        cause = error
      }
    }
    throw Object.assign(coded('MODULE_NOT_FOUND', `Cannot find module '${id}' from ${from}`, Error), { cause })
  }

  /** @param {string} id */
  function require(id) {
    if (isBuiltin(id)) return native.load(id.startsWith('node:') ? id : `node:${id}`).default
    const path = resolve(id)
    if (!path.endsWith('.json')) throw unsupported(`require() of the script ${path} (use import)`)
    cache[path] ??= { exports: JSON.parse(native.load('node:fs').readFileSync(path, 'utf8').replace(/^\uFEFF/, '')) }
    return cache[path].exports
  }

  return Object.assign(require, { resolve, cache })
}

export default { builtinModules, isBuiltin, createRequire }

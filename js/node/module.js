import native from 'qdsh:native'
import { coded } from './internal/errors.js'
import { paths } from './internal/path.js'
import { builtinModules, isBuiltin, requireFor } from './internal/require.js'

/** @param {string | { href: string }} filename */
function createRequire(filename) {
  const from = String(filename).startsWith('file:') ? native.load('node:url').fileURLToPath(filename) : filename
  if (typeof from !== 'string' || !paths.isAbsolute(from)) {
    throw coded('ERR_INVALID_ARG_VALUE', 'createRequire needs a file URL or an absolute path')
  }
  return requireFor(paths.resolve(from, from.endsWith('/') || from.endsWith(paths.sep) ? 'index.js' : ''))
}

// qdsh has `undici` built in, and Node does not.
export default {
  builtinModules: builtinModules.filter(name => name !== 'undici'),
  isBuiltin: (/** @type {string} */ id) => id !== 'undici' && isBuiltin(id),
  createRequire,
}

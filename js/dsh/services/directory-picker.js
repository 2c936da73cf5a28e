// The `directoryPicker` service, of the kind that lists folders. qdsh opens no dialog of the system's.
import native from 'qdsh:native'

const { mkdir, readdir, stat } = native.load('node:fs/promises')
const { homedir } = native.load('node:os')
const { basename, dirname, isAbsolute, join, resolve } = native.load('node:path')

const MAX_ENTRIES = 1000

/** @type {(code: string, path: string, message: string) => Error} */
const pickerError = (code, path, message) => Object.assign(new Error(message), { name: 'DirectoryPickerError', code, path })

/** @type {(path: string) => object[]} */
const crumbsOf = path => [...(dirname(path) === path ? [] : crumbsOf(dirname(path))), { name: basename(path) || path, path, hidden: false }]

/**
 * @param {string} [given]
 * @param {AbortSignal} [signal]
 */
async function list(given = homedir(), signal = undefined) {
  if (!isAbsolute(given)) throw pickerError('directory-unreadable', given, `${given} is not an absolute path`)
  const path = resolve(given)
  /** @type {any[]} */
  const children = await readdir(path, { withFileTypes: true }).catch((/** @type {Error} */ error) => {
    throw pickerError('directory-unreadable', path, error.message)
  })
  const entries = []
  for (const child of children.sort((a, b) => a.name.localeCompare(b.name))) {
    signal?.throwIfAborted()
    const entry = { name: child.name, path: join(path, child.name), hidden: child.name.startsWith('.') }
    const target = child.isSymbolicLink() ? await stat(entry.path).catch(() => undefined) : child
    if (target?.isDirectory() && entries.push(entry) > MAX_ENTRIES) break
  }
  return { path, home: homedir(), crumbs: crumbsOf(path), entries: entries.slice(0, MAX_ENTRIES), truncated: entries.length > MAX_ENTRIES }
}

/**
 * @param {string} parent
 * @param {string} name
 */
async function createDirectory(parent, name) {
  if (!isAbsolute(parent) || /^\s*$|^\.\.?$|[/\\]/.test(name)) {
    throw pickerError('directory-create-failed', parent, `a new folder needs an absolute parent and a plain name, not ${parent} and "${name}"`)
  }
  const path = join(parent, name)
  await mkdir(path).catch((/** @type {any} */ error) => {
    throw pickerError(error.code === 'EEXIST' ? 'directory-exists' : 'directory-create-failed', path, error.message)
  })
  return path
}

const CAPABILITY = { kind: 'browse', list, createDirectory }

export default class DirectoryPicker {
  capability() {
    return CAPABILITY
  }
}

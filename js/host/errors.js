// Turns any thrown value into a message, with its location in the user's code.
import native from 'qdsh:native'

/**
 * For a missing-export error, finds the import that caused it. QuickJS does not report the location.
 * @param {any} error
 */
function missingExport(error) {
  const [, name, module] = /^Could not find export '(.*?)' in module '(.*?)\uFFFD*'$/.exec(error?.message) ?? []
  const [place, specifier] = (name && native.findImport(name, module)) || []
  return place ? { place, message: `'${specifier}' has no export named '${name}'; check the name, or use \`import type\` for a type` } : undefined
}

/**
 * The innermost frame of a stack that is in a file on disk, as `path:line`.
 * @param {any} error
 */
export function placeOf(error) {
  const frame = /(?:\(|at )((?:\/|\\\\|[A-Za-z]:[\\/])[^\n?]*?)(?:\?[^\n:]*)?:(\d+)(?::\d+)?\)?$/m.exec(String(error?.stack ?? ''))
  return missingExport(error)?.place ?? (frame ? `${frame[1]}:${frame[2]}` : undefined)
}

/** The `path:line` that the user's code is running now. The default stack text omits a function that has made no call yet. */
export function runningPlace() {
  Reflect.set(Error, 'prepareStackTrace', (/** @type {unknown} */ _, /** @type {any[]} */ sites) =>
    sites.map(site => `at ${site.getFileName()}:${site.getLineNumber()}`).join('\n'),
  )
  return placeOf(new Error())
}

/**
 * QuickJS does not say what was not a function, so this quotes the line.
 * @param {any} error
 */
function quoteCall(error) {
  const [, file, line] = /^(.*):(\d+)$/.exec(placeOf(error) ?? '') ?? []
  const { existsSync, readFileSync } = native.load('node:fs')
  const text = file && existsSync(file) && readFileSync(file, 'utf8').split('\n')[Number(line) - 1]?.trim()
  return text && text.length <= 200 ? `, in: ${text}` : ''
}

const COMMONJS_ADVICE = 'This file is an ES module; use `import`, `export` and `import.meta.dirname`, or name it .cjs to make it CommonJS'

/** @param {any} error */
export function messageOf(error) {
  const isCommonJs = /^(require|module|exports|__dirname|__filename) is not defined$/.test(error?.message)
  if (isCommonJs) return `${error.message}. ${COMMONJS_ADVICE}`
  if (/^(window|document) is not defined$/.test(error?.message)) return `${error.message}. This is a browser half, which qdsh does not load`
  if (error instanceof TypeError && error.message === 'not a function') return `TypeError: not a function${quoteCall(error)}`
  if (typeof error?.message !== 'string') return typeof error === 'object' ? JSON.stringify(error) : String(error)
  return /^(Type|Reference|Syntax|Range)Error$/.test(error.name) ? `${error.name}: ${missingExport(error)?.message ?? error.message}` : error.message
}

/**
 * An error in the shape of Rust's `Failure`. An error with its own code was thrown on purpose, so it gets no source location.
 * @param {any} error
 */
export function failureOf(error) {
  const code = error?.failure?.code ?? error?.code
  const isDeliberate = typeof code === 'string' && !/^(E[A-Z]+|ERR_\w+|MODULE_NOT_FOUND|PLUGIN_ERROR)$/.test(code)
  const place = isDeliberate ? undefined : placeOf(error)
  const message = place ? `${place}: ${messageOf(error)}` : messageOf(error)
  const status = error?.failure?.status ?? error?.status
  return { code: isDeliberate ? code : 'PLUGIN_ERROR', message, status: isDeliberate && status >= 100 && status < 600 ? status : undefined }
}

/**
 * The reverse of `failureOf`.
 * @param {{ code: string, message: string, status?: number }} failure
 */
export const errorOf = failure => Object.assign(new Error(failure.message), failure, { failure })

/**
 * Warns the user of a non-fatal error.
 * @param {unknown} error
 * @param {string} [what]
 */
export function report(error, what = 'a plugin threw') {
  const place = placeOf(error)
  native.warn(`${place ? `${place}: ` : ''}${what}: ${messageOf(error)}`)
}

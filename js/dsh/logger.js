// `ctx.logger`. Warnings and errors are always shown; the other levels need QDSH_LOG.
import native from 'qdsh:native'
import { call } from '../host/methods.js'

/** @param {string} name */
export function loggerFor(name) {
  /** @param {unknown[]} args */
  const line = args => `[${name}] ${native.load('node:util').format(...args.map(arg => (arg instanceof Error ? String(arg) : arg)))}`
  /** @param {unknown[]} args */
  const trace = (...args) => void call('trace', line(args))
  /** @param {unknown[]} args */
  const warn = (...args) => native.warn(line(args))
  return Object.assign(/** @type {(other: string) => object} */ (other => loggerFor(other)), { error: warn, warn, info: trace, debug: trace })
}

import native from 'qdsh:native'
import { createConsole } from './internal/console.js'
import { load } from './internal/lazy.js'

/** @this {any} @param {any} first A stream, or options that hold the streams. @param {any} [second] */
function Console(first, second) {
  const { stdout, stderr = stdout } = first?.write ? { stdout: first, stderr: second } : (first ?? {})
  if (!stdout?.write) throw Object.assign(new TypeError('Console needs a writable stream'), { code: 'ERR_CONSOLE_WRITABLE_STREAM' })
  return Object.assign(this instanceof Console ? this : {}, createConsole(text => stdout.write(text), text => stderr.write(text)))
}

/** A plugin's console writes only to stderr, since stdout carries the agent's answer. @param {'stdout' | 'stderr'} name */
const writer = name => (native.program ? (/** @type {string} */ text) => load('process.js').default[name].write(text) : native.print)

export default { ...createConsole(writer('stdout'), writer('stderr')), Console }

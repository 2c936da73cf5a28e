import native from 'qdsh:native'
import { createConsole } from './internal/console.js'
import { load } from './internal/lazy.js'

/** As in Node, a failed write, such as to a closed pipe, is not an error. @param {any} stream @param {string} text */
const write = (stream, text) => stream.write(text, (/** @type {unknown} */ error) => error && stream.listenerCount('error') === 0 && stream.once('error', () => {}))

/** @this {any} @param {any} first A stream, or options that hold the streams. @param {any} [second] */
function Console(first, second) {
  const { stdout, stderr = stdout } = first?.write ? { stdout: first, stderr: second } : (first ?? {})
  if (!stdout?.write) throw Object.assign(new TypeError('Console needs a writable stream'), { code: 'ERR_CONSOLE_WRITABLE_STREAM' })
  return Object.assign(this instanceof Console ? this : {}, createConsole(text => write(stdout, text), text => write(stderr, text)))
}

/** A plugin's console writes only to stderr, since stdout carries the agent's answer. @param {'stdout' | 'stderr'} name */
const writer = name => (native.program ? (/** @type {string} */ text) => write(load('process.js').default[name], text) : native.print)

export default { ...createConsole(writer('stdout'), writer('stderr')), Console }

import native from 'qdsh:native'
import { createEnv } from './internal/env.js'
import { coded, unsupported } from './internal/errors.js'

/** The release of Node whose behaviour these modules follow. */
const NODE_VERSION = '22.19.0'
const { env, cwd, args, uid, gid, version, signals, ...facts } = native.processFacts()
export const SIGNALS = signals
export const WINDOWS = facts.platform === 'win32'

/** @param {[number, number]} since */
function hrtime([seconds, nanos] = [0, 0]) {
  const elapsed = Math.round(native.uptime() * 1e9) - seconds * 1e9 - nanos
  return [Math.floor(elapsed / 1e9), elapsed % 1e9]
}
hrtime.bigint = () => BigInt(Math.round(native.uptime() * 1e9))

const output = {
  isTTY: false,
  writable: true,
  // It never fills up, fails or closes, so it emits no events.
  on() { return this },
  once() { return this },
  off() { return this },
  removeListener() { return this },
  emit: () => false,
  /** @param {string | Uint8Array} chunk @param {unknown[]} rest */
  write(chunk, ...rest) {
    native.print(typeof chunk === 'string' ? chunk : native.decodeUtf8(chunk))
    const done = rest.at(-1)
    if (typeof done === 'function') process.nextTick(done)
    return true
  },
}

/** @typedef {(...args: any[]) => void} Listener */
/** @type {{ event: string | symbol, listener: Listener, once: boolean }[]} */
let listeners = []

/** @param {boolean} once @returns {(event: string | symbol, listener: Listener) => object} */
const listen = once => (event, listener) => {
  listeners.push({ event, listener, once })
  return process
}

/** @param {string | symbol} event @param {Listener} listener @returns {object} */
function off(event, listener) {
  listeners = listeners.filter(entry => entry.event !== event || entry.listener !== listener)
  return process
}

const process = {
  ...facts,
  title: 'qdsh',
  argv: [facts.execPath, ...args],
  argv0: args[0],
  execArgv: [],
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, qdsh: version },
  env: createEnv(env, WINDOWS),
  stdout: { ...output, fd: 1 },
  stderr: { ...output, fd: 2 },
  cwd: () => cwd,
  getuid: () => uid,
  getgid: () => gid,
  uptime: native.uptime,
  hrtime,
  on: listen(false),
  addListener: listen(false),
  once: listen(true),
  off,
  removeListener: off,
  /** @param {string | symbol} event @param {unknown[]} values */
  emit(event, ...values) {
    const called = listeners.filter(entry => entry.event === event)
    listeners = listeners.filter(entry => !entry.once || entry.event !== event)
    for (const { listener } of called) listener(...values)
    return called.length > 0
  },
  /** @param {string | Error} warning */
  emitWarning: warning => native.print(`${warning}\n`),
  /** @param {Function} callback @param {unknown[]} values */
  nextTick(callback, ...values) {
    Promise.resolve().then(() => callback(...values))
  },
  /** @param {number} pid @param {string | number} signal */
  kill(pid, signal = 'SIGTERM') {
    if (Number(pid) !== (pid | 0) || pid === null) throw coded('ERR_INVALID_ARG_TYPE', 'The "pid" argument must be an integer')
    const number = typeof signal === 'number' ? signal : signals[signal]
    if (number === undefined) throw coded('ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`)
    try {
      native.kill(Number(pid), number)
    } catch (/** @type {any} */ error) {
      throw Object.assign(error, { message: `kill ${error.code}`, syscall: 'kill' })
    }
    return true
  },
  exit() {
    throw unsupported('node:process.exit')
  },
  /** @param {string} id */
  getBuiltinModule(id) {
    if (!native.load('node:module').isBuiltin(id)) return undefined
    return native.load(id.startsWith('node:') ? id : `node:${id}`).default
  },
}

// Node has none of these on Windows. Plugins call them only if they exist, so they must not become stubs.
const UNIX_ONLY = 'getuid geteuid getgid getegid getgroups setuid seteuid setgid setegid setgroups initgroups'
if (WINDOWS) for (const name of UNIX_ONLY.split(' ')) Object.defineProperty(process, name, { value: undefined, enumerable: false })

export default process

import native from 'qdsh:native'
import { complete } from '../host/unsupported.js'
import { createEnv } from './internal/env.js'
import { coded, unsupported } from './internal/errors.js'
import { load } from './internal/lazy.js'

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

/** A plugin's stdin belongs to qdsh. */
const input = complete({ fd: 0, isTTY: false, readable: false }, 'process.stdin', ['on', 'once', 'pipe', 'read', 'resume', 'setEncoding', 'setRawMode'])

function memoryUsage() {
  const heap = native.heapSize()
  return { rss: native.usage().rss, heapTotal: heap, heapUsed: heap, external: 0, arrayBuffers: 0 }
}
memoryUsage.rss = () => native.usage().rss

/** `internal/program/main.js` completes it for a script. @type {Record<string, any>} */
const process = {
  ...facts,
  title: 'qdsh',
  argv: [facts.execPath, facts.execPath, ...args.slice(args[1] === facts.execPath ? 2 : 1)],
  argv0: args[0],
  execArgv: [],
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, qdsh: version },
  env: createEnv(env, WINDOWS),
  exitCode: undefined,
  release: { name: 'node' },
  features: { typescript: 'transform', require_module: true, inspector: false },
  stdin: input,
  stdout: { ...output, fd: 1 },
  stderr: { ...output, fd: 2 },
  cwd: () => cwd,
  getuid: () => uid,
  getgid: () => gid,
  uptime: native.uptime,
  hrtime,
  geteuid: () => uid,
  getegid: () => gid,
  memoryUsage,
  cpuUsage(since = { user: 0, system: 0 }) {
    const { user, system } = native.usage()
    return { user: user - since.user, system: system - since.system }
  },
  /** @param {string | number} [mask] */
  umask(mask) {
    if (mask !== undefined && !native.program) throw unsupported('Setting process.umask in a plugin')
    return native.umask(typeof mask === 'string' ? Number.parseInt(mask, 8) : mask)
  },
  loadEnvFile(path = '.env') {
    const vars = load('internal/text.js').parseEnv(load('internal/fs-files.js').readFile(path, 'utf8'))
    for (const [name, value] of Object.entries(vars)) process.env[name] ??= value
  },
  /** @param {string | Error} warning */
  emitWarning: warning => native.print(`${warning}\n`),
  /** @param {Function} callback @param {unknown[]} values */
  nextTick(callback, ...values) {
    queueMicrotask(() => callback(...values))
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

const EMITTER_METHODS = 'on addListener once prependListener prependOnceListener off removeListener removeAllListeners emit listeners rawListeners listenerCount eventNames getMaxListeners setMaxListeners'
for (const name of EMITTER_METHODS.split(' ')) {
  process[name] = (/** @type {unknown[]} */ ...values) => load('events.js').default.prototype[name].apply(process, values)
}
Object.defineProperty(process, Symbol.toStringTag, { value: 'process' })

// Node has none of these on Windows. Plugins call them only if they exist, so they must not become stubs.
const UNIX_ONLY = 'getuid geteuid getgid getegid getgroups setuid seteuid setgid setegid setgroups initgroups'
if (WINDOWS) for (const name of UNIX_ONLY.split(' ')) Object.defineProperty(process, name, { value: undefined, enumerable: false })

export default process

// The asynchronous functions of `node:child_process`.
import native from 'qdsh:native'
import { Task } from '../../host/task.js'
import { clearTimeout, setImmediate, setTimeout } from '../../globals/timers.js'
import EventEmitter from '../events.js'
import process, { SIGNALS, WINDOWS } from '../process.js'
import { commandError, optionalArgs, prepare } from './command.js'
import { aborted, coded, unsupported } from './errors.js'
import { toPath } from './fs-core.js'
import { load } from './lazy.js'
import { paths } from './path.js'
import { routeInput, routeOutput } from './stdio.js'
import { Buffer } from './stream/base.js'
import { Readable } from './stream/readable.js'
import { Writable } from './stream/writable.js'

/** @import { TaskHandle } from 'qdsh:native' */
/** @import { Callback } from './stream/base.js' */

/** @param {Task | undefined} task A command that did not start has none. */
function output(task) {
  const stream = new Readable({
    read: () => task?.read().then(chunk => stream.push(chunk), error => stream.destroy(error)),
    /** @param {unknown} error @param {Callback} done */
    destroy: (error, done) => done(error, task?.close()),
  })
  stream.read(0)
  return Object.assign(stream, { ref: () => task?.ref(), unref: () => task?.unref() })
}

/** @param {Task | undefined} task */
function input(task) {
  return new Writable({
    /** @param {Uint8Array} chunk @param {string} _ @param {Callback} done */
    write: (chunk, _, done) => (task ? task.ask(chunk).then(() => done(), done) : done()),
    /** @param {unknown} error @param {Callback} done */
    destroy: (error, done) => done(error, task?.close()),
  })
}

export class ChildProcess extends /** @type {any} */ (EventEmitter) {
  /** @type {number | undefined} */
  pid
  /** @type {number | null} */
  exitCode = null
  /** @type {string | null} */
  signalCode = null
  killed = false
  connected = false
  /** @type {any[]} */
  #outputs
  /** On Windows, the signal that `kill` was given. The system knows only of exit codes. @type {string | undefined} */
  #killedBy
  #input
  /** The tasks that `unref` releases: all but those of the pipes that the plugin holds. @type {(Task | undefined)[]} */
  #tasks
  /** @type {{ env: object, closed: Promise<unknown>, giveUp: () => void } | undefined} */
  #channel

  /** @param {string} command @param {string[]} args @param {any} options */
  constructor(command, args, options) {
    super()
    const { request, routes } = prepare(command, args, options)
    if (options.stdio?.includes('ipc')) this.#channel = load('internal/fork.js').listenForChild(this)
    Object.assign(request.env, this.#channel?.env)
    /** @type {[number?, ...(TaskHandle | undefined)[]]} */
    let started = []
    try {
      started = native.spawn(request)
    } catch (/** @type {any} */ error) {
      if (!error?.errno) throw error
      setImmediate(() => this.#end('error', [commandError('spawn', request, error)], error.errno, null))
    }
    const [pid, ...handles] = started
    const [exit, stdin, stdout, stderr] = handles.map(handle => handle && new Task(handle))
    this.#tasks = [exit, ...[stdin, stdout, stderr].filter((_, fd) => routes[fd] !== 'pipe')]
    this.#input = routes[0] === 'ignore' ? null : input(stdin)
    this.#outputs = [output(stdout), output(stderr)]
    const stdio = [this.#input && routeInput(this.#input, routes[0]), ...this.#outputs.map((stream, index) => routeOutput(stream, routes[index + 1]))]
    Object.assign(this, { pid, stdio, stdin: stdio[0], stdout: stdio[1], stderr: stdio[2], spawnfile: request.file, spawnargs: [request.file, ...request.args] })
    if (!exit) return
    process.nextTick(() => this.emit('spawn'))
    exit.ask().then(([code, signal]) => this.#exit(code, signal), error => this.#end('error', [error], error.errno, null))
    this.#limit(options)
  }

  /** @param {{ timeout?: number, signal?: AbortSignal, killSignal?: string | number }} options */
  #limit({ timeout, signal, killSignal }) {
    const timer = timeout ? setTimeout(() => this.kill(killSignal), timeout) : null
    const abort = () => signal && this.kill(killSignal) && this.emit('error', aborted(signal))
    if (signal?.aborted) process.nextTick(abort)
    signal?.addEventListener('abort', abort)
    this.once('exit', () => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
    })
  }

  /** @param {number | null} code @param {string | null} signal */
  #exit(code, signal) {
    if (this.#killedBy) [code, signal] = [null, this.#killedBy]
    this.#end('exit', [code, signal], code, signal)
  }

  /** @param {string} event @param {unknown[]} args @param {number | null} code @param {string | null} signal */
  #end(event, args, code, signal) {
    this.exitCode = code
    this.signalCode = signal
    this.#input?.destroy()
    const closed = this.#outputs.map(stream => stream.closed || new Promise(resolve => stream.once('close', resolve)))
    // Unread output is discarded, or the streams would never close.
    setImmediate(() => {
      for (const stream of this.#outputs) {
        if (this.pid === undefined) stream.push(null)
        if (stream.readableFlowing === null) stream.resume()
      }
      this.#channel?.giveUp()
      Promise.all([...closed, this.#channel?.closed]).then(() => this.emit('close', code, signal))
    })
    this.emit(event, ...args)
  }

  /** @param {string | number} [signal] */
  kill(signal = 'SIGTERM') {
    if (this.pid === undefined || this.exitCode !== null || this.signalCode !== null) return false
    try {
      process.kill(this.pid, signal)
    } catch (/** @type {any} */ error) {
      if (error.code === 'ESRCH') return false
      throw error
    }
    if (WINDOWS) this.#killedBy ??= Object.keys(SIGNALS).find(name => name === signal || SIGNALS[name] === signal)
    return (this.killed = true)
  }

  ref() { for (const task of this.#tasks) task?.ref() }
  unref() { for (const task of this.#tasks) task?.unref() }
}

/** @param {string} file @param {string[]} args @param {any} options @param {Function} [callback] */
function collect(file, args, options, callback) {
  const { encoding = 'utf8', maxBuffer = 1024 * 1024, timeout, killSignal } = options
  const child = new ChildProcess(file, args, { ...options, stdio: 'pipe', timeout: 0 })
  /** @type {Error | undefined} */
  let failure
  function stop() {
    child.stdout.destroy()
    child.stderr.destroy()
    child.kill(killSignal)
  }
  const timer = timeout ? setTimeout(stop, timeout) : null
  const outputs = ['stdout', 'stderr'].map(name => {
    /** @type {any[]} */
    const chunks = []
    let room = maxBuffer
    if (Buffer.isEncoding(encoding)) child[name].setEncoding(encoding)
    child[name].on('data', (/** @type {string | Uint8Array} */ chunk) => {
      chunks.push(chunk.slice(0, room))
      if ((room -= Buffer.byteLength(chunk, child[name].readableEncoding)) >= 0) return
      failure ??= coded('ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`, RangeError)
      stop()
    })
    return () => (child[name].readableEncoding ? chunks.join('') : Buffer.concat(chunks))
  })
  /** @param {number | null} [code] @param {string | null} [signal] */
  function report(code, signal) {
    clearTimeout(timer)
    const [stdout, stderr] = outputs.map(joined => joined())
    const cmd = [file, ...args].join(' ')
    if (code !== 0) failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal })
    const once = callback
    callback = undefined
    once?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr)
  }
  return child.on('close', report).on('error', (/** @type {Error} */ error) => {
    failure = error
    report()
  })
}

/** @param {string} file @param {unknown} [args] @param {unknown} [options] */
export const spawn = (file, args, options) => new ChildProcess(file, ...optionalArgs(args, options))

/** @param {unknown} script @param {unknown} [givenArgs] @param {unknown} [givenOptions] */
export function fork(script, givenArgs, givenOptions) {
  const [args, options] = optionalArgs(givenArgs, givenOptions)
  if ((options.serialization ?? 'json') !== 'json') throw unsupported(`The serialization '${options.serialization}'`)
  const { execPath = process.execPath, stdio = options.silent ? 'pipe' : 'inherit' } = options
  if (execPath !== process.execPath) throw unsupported('The execPath option of fork')
  const inherited = process.execArgv.filter((/** @type {string} */ flag, /** @type {number} */ at) => ![flag, process.execArgv[at - 1]].some(word => /^(-e|-p|--eval|--print)$/.test(word)))
  const all = [...(options.execArgv ?? inherited), paths.resolve(toPath(options.cwd ?? ''), toPath(script)), ...args]
  return new ChildProcess(execPath, all, { ...options, shell: false, stdio: typeof stdio === 'string' ? [stdio, stdio, stdio, 'ipc'] : stdio })
}

/** @param {string} file @param {any[]} rest Arguments, options and a callback, each optional. */
export function execFile(file, ...rest) {
  const callback = rest.find(arg => typeof arg === 'function')
  const [args, options] = rest.filter(arg => typeof arg !== 'function')
  return collect(file, ...optionalArgs(args, options), callback)
}

/** @param {string} command @param {any} [options] @param {Function} [callback] */
export function exec(command, options, callback) {
  if (typeof options === 'function') return collect(command, [], { shell: true }, options)
  return collect(command, [], { ...options, shell: options?.shell || true }, callback)
}

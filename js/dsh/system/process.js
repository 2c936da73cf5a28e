// Starts a process under the launcher. Both `subprocess` and `shell` are built on it.
import native from 'qdsh:native'
import { call, request } from '../../host/methods.js'
import { codec } from '../../node/internal/codecs.js'
import { callerOf } from './caller.js'
import { Collected } from './collected.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Policy } from './caller.js' */

/** @typedef {'pipe' | 'inherit' | { maxBytes: number, spill?: { maxBytes: number } }} Output */
/**
 * @typedef {object} Spec
 * @property {readonly string[]} argv
 * @property {string} [cwd]
 * @property {{ stdin?: 'ignore' | 'pipe' | { data: string }, stdout: Output, stderr: Output }} stdio
 * @property {number} [graceMs]
 * @property {AbortSignal} [signal]
 * @property {Record<string, string | undefined>} [env] Added to the environment; `undefined` removes a variable.
 */

/** @type {Record<string, number>} */
export const SIGNALS = native.processFacts().signals

const pipes = () => native.load('qdsh:dsh/system/pipes.js')

/** @param {Spec['env']} env */
export const envToRust = env => Object.fromEntries(Object.entries(env ?? {}).map(([name, value]) => [name, value === undefined ? null : `${value}`]))

/** @param {number} count */
const toSafeInteger = count => Math.min(Math.floor(count), Number.MAX_SAFE_INTEGER)

/** @param {Output} output */
function outputToRust(output) {
  if (output === 'pipe' || output === 'inherit') return null
  if (!(output?.maxBytes >= 0)) throw new TypeError("stdio.stdout and stdio.stderr must each be 'pipe', 'inherit' or { maxBytes }")
  return { maxBytes: toSafeInteger(output.maxBytes), spillBytes: toSafeInteger(output.spill?.maxBytes ?? 0) }
}

/**
 * @param {number} input
 * @param {string} text
 */
async function feed(input, text) {
  // A command may end without reading its input.
  await request('subprocess.write', [input, codec('base64').decode(native.encodeUtf8(text))]).catch(() => {})
  call('drop', input)
}

/**
 * @param {Context} ctx
 * @param {Spec} spec
 * @param {Policy} [policy] Without one, the process is not sandboxed.
 */
export function start(ctx, { argv, cwd = '', stdio, graceMs = 3000, signal, env }, policy) {
  if (!Array.isArray(argv) || !argv[0]) throw new TypeError('argv must be a list that starts with a program')
  const [outputs, stdin] = [[stdio?.stdout, stdio?.stderr].map(outputToRust), stdio.stdin ?? 'ignore']
  const data = typeof stdin === 'object' ? stdin.data : undefined
  if (stdin !== 'ignore' && stdin !== 'pipe' && typeof data !== 'string') throw new TypeError("stdio.stdin must be 'ignore', 'pipe' or { data }")
  signal?.throwIfAborted()
  const [program, ...args] = argv.map(String)
  const launch = { program, args, cwd, env: envToRust(env), graceMs: toSafeInteger(graceMs), stdin: stdin !== 'ignore', outputs }
  const spawned = call('subprocess.spawn', { caller: callerOf(ctx, policy), confined: policy !== undefined, ...launch })
  if (data !== undefined) void feed(spawned.stdin, data)

  /** @type {{ stdout?: Collected, stderr?: Collected }} */
  const collected = {}
  /** @type {Record<'stdin' | 'stdout' | 'stderr', any>} */
  const streams = { stdin: stdin === 'pipe' ? pipes().writable(spawned.stdin) : undefined, stdout: undefined, stderr: undefined }
  for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
    if (stdio[name] === 'pipe') streams[name] = pipes().readable(spawned[name])
    else if (stdio[name] === 'inherit') pipes().readable(spawned[name]).setEncoding('utf8').on('data', native.print)
    else collected[name] = new Collected(spawned[name])
  }

  const terminate = () => void call('subprocess.terminate', spawned.process)
  signal?.addEventListener('abort', terminate)
  async function finish() {
    try {
      const [exitCode, number] = await request('subprocess.wait', spawned.process)
      return { exitCode, signal: Object.keys(SIGNALS).find(name => SIGNALS[name] === number) ?? null }
    } finally {
      signal?.removeEventListener('abort', terminate)
      call('drop', spawned.process)
      streams.stdin?.destroy()
      await Promise.all(Object.values(collected).map(output => output.filled))
    }
  }
  const done = finish()

  /** @type {(patience?: AbortSignal) => Promise<boolean>} */
  const waitForExit = waitSignal =>
    new Promise(resolve => {
      void Promise.allSettled([done]).then(() => resolve(true))
      if (waitSignal?.aborted) resolve(false)
      waitSignal?.addEventListener('abort', () => resolve(false), { once: true })
    })
  return { mode: spawned.mode, handle: { pid: spawned.pid, ...streams, collected, done, terminate, waitForExit } }
}

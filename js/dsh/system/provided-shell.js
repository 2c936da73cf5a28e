// Runs the commands of native tools with a plugin's `shell`. `src/plugin/bridge/system/plugin_shell.rs` is the other end.
import { callback } from '../../host/callbacks.js'
import { hold } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { MAX_TIMER_DELAY_MS, deadline, timeoutOf } from '../../packages/dsh-timeout.js'
import { originOf, scopeOf } from '../registration.js'
import { builtInVariables } from '../services/shell-env.js'
import { SIGNALS } from './process.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Fiber } from '../../cordis/fiber.js' */
/** @import { Task } from '../../host/callbacks.js' */
/** @import { Policy } from './caller.js' */

const POLL_MS = 50

/** @type {WeakMap<Fiber, { shell: () => any, running: Map<Task, Policy> }>} Keyed by the fiber of the row that provides the shell. */
const providers = new WeakMap()

/** @type {(fiber: Fiber) => Fiber} */
const rowOf = fiber => (fiber.parent.fiber?.plugin ? rowOf(fiber.parent.fiber) : fiber)

/**
 * The sandbox policy for a process that `ctx` starts, if `ctx` provides a shell that does no sandboxing of its own.
 * @param {Context} ctx
 * @returns {Policy | undefined}
 */
export function sandboxPolicyFor(ctx) {
  const provider = providers.get(rowOf(ctx.lender ?? ctx.fiber))
  if (!provider || provider.shell()?.sandboxMode !== undefined) return undefined
  return [...provider.running].findLast(([task]) => task.agent === current.agent)?.[1] ?? {}
}

/**
 * @param {{ exitCode?: number | null, signal?: string | null }} outcome
 * @param {boolean} timedOut
 */
const endOf = ({ exitCode, signal }, timedOut) => ({ exitCode, signal: SIGNALS[signal ?? ''], timedOut })

/** @param {{ text?: string, truncated?: boolean, spillPath?: string }} [output] */
function textOf({ text = '', truncated, spillPath } = {}) {
  return truncated ? `[output truncated${spillPath ? `; all of it is in ${spillPath}` : ''}]\n${text}` : text
}

/** @type {(shell: any, request: any, task: Task) => Promise<object>} */
async function foreground(shell, request, task) {
  // Enforce the timeout here too, since a shell that is given a signal may ignore `timeoutMs`.
  const { signal, [Symbol.dispose]: disarm } = deadline(task.signal, Math.min(request.timeoutMs, MAX_TIMER_DELAY_MS), 'BASH_TIMEOUT')
  try {
    const spec = shell.resolve({ ...request, signal })
    const result = await (shell.execute ? (await shell.execute(spec)).result() : shell.run(spec))
    await task.ask([textOf(result.stdout), textOf(result.stderr)])
    return endOf(result, Boolean(result.timedOut || timeoutOf(signal)))
  } finally {
    disarm()
  }
}

/**
 * Returns a function that reads what a running command has written since the last time.
 * @param {any} process
 */
function follow(process) {
  const readers = process.observed ?? process.collected
  if (!readers) return () => [process.readOutput().delta, '']
  const offsets = [0, 0]
  return () =>
    [readers.stdout, readers.stderr].map((reader, at) => {
      const { text = '', nextOffset = 0, lossy } = reader?.readFrom(offsets[at]) ?? {}
      offsets[at] = nextOffset
      return textOf({ text, truncated: lossy })
    })
}

/** @type {(shell: any, request: any, task: Task) => Promise<object>} */
async function background(shell, request, task) {
  const spec = shell.resolve({ ...request, timeoutMs: undefined, onExpiry: 'none', signal: task.signal })
  const process = await (shell.execute ? shell.execute(spec) : shell.start(spec))
  task.whenAbandoned(() => process.kill?.())
  const [read, ended] = [follow(process), Promise.resolve(process.done).then(outcome => outcome ?? process)]
  for (;;) {
    const outcome = await Promise.race([ended, new Promise(resolve => setTimeout(resolve, POLL_MS))])
    const output = read()
    if (output.some(Boolean)) await task.ask(output)
    if (outcome) return endOf(outcome, false)
    task.signal.throwIfAborted()
  }
}

/**
 * @param {Context} ctx
 * @param {() => any} shell
 */
export default function serve(ctx, shell) {
  const [origin, row, running] = [originOf(ctx, 'the shell service'), rowOf(ctx.fiber), new Map()]
  // Finds the shell's default and maximum timeouts, by resolving a request with no timeout and one with the longest.
  const timeouts = callback(origin, () => [undefined, MAX_TIMER_DELAY_MS].map(timeoutMs => Math.ceil(shell().resolve({ command: ':', timeoutMs }).timeoutMs)))
  const run = callback(origin, async (given, task) => {
    const request = { ...given, dshEnv: { ...builtInVariables(given.sandboxPolicy.sessionId), ...given.dshEnv } }
    running.set(task, given.sandboxPolicy)
    try {
      return await (given.timeoutMs === null ? background : foreground)(shell(), request, task)
    } finally {
      running.delete(task)
    }
  })
  const withdraw = hold('shell.provide', { scope: scopeOf(ctx), timeouts, run })
  providers.set(row, { shell, running })
  return () => (providers.delete(row), withdraw())
}

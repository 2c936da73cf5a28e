// The `jobs` service. dsh 0.1 names a job's owner by its agent, and 0.2 by its session's id.
import { callback } from '../../host/callbacks.js'
import { messageOf, report } from '../../host/errors.js'
import { call, request } from '../../host/methods.js'
import { unsupported } from '../../host/unsupported.js'
import { agentOf } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOrCurrent } from '../callers.js'
import { stubMembers } from '../stubs.js'
import { originOf, register } from '../registration.js'

/** @typedef {{ status: string, detail?: string, output?: string, result?: string }} Outcome */
/** @typedef {{ cancel(reason?: string): void, done: Promise<Outcome>, readOutput?(): string }} Hooks */

/** Rust cannot call `readOutput` at the moment a tool reads a job, so the output is polled in advance. */
const POLL_MS = 100

/**
 * Forwards a job's output and its outcome to Rust.
 * @param {Hooks} hooks
 * @param {(text: string) => void} append
 * @param {(outcome: Outcome) => void} end
 */
async function follow(hooks, append, end) {
  const poll = () => append(hooks.readOutput?.() ?? '')
  const timer = hooks.readOutput && setInterval(poll, POLL_MS)
  try {
    const outcome = await hooks.done
    poll()
    end(outcome)
  } catch (error) {
    end({ status: 'failed', output: messageOf(error) })
  } finally {
    clearInterval(timer)
  }
}

export default class Jobs extends BuiltInService {
  /** @param {{ kind: string, label: string, owner?: unknown, outputLimitBytes?: number, output?: unknown[], run(job: object): Hooks }} spec */
  start(spec) {
    const { kind, label, outputLimitBytes } = spec
    if (typeof kind !== 'string' || !/^[\w-]+$/.test(kind)) throw new TypeError(`a job's kind is one word, and not ${JSON.stringify(kind)}`)
    if (spec.output?.length) unsupported('jobs.start with `output` sources')()
    const [owner, origin] = [handleOrCurrent(spec.owner, 'jobs.start'), originOf(this.ctx, `the ${kind} job`)]
    /** @type {Hooks | undefined} */
    let hooks
    let isOver = false
    const [handle, id] = call('jobs.start', { owner, kind, label, outputLimitBytes, cancel: callback(origin, () => hooks?.cancel()) })
    /** @param {string} text */
    const append = text => void (text && !isOver && call('jobs.append', [handle, text]))
    /** @param {Outcome} outcome */
    const end = ({ status, detail, output, result }) => {
      call('jobs.end', [handle, status !== 'completed', detail, result ?? output ?? ''])
      call('drop', handle)
      isOver = true
    }
    try {
      hooks = spec.run({ id, append, updateProgress: (/** @type {string} */ line) => append(`${line}\n`) })
    } catch (error) {
      // The caller gets the error. Killing the job first keeps the agent from being notified as well.
      call('jobs.kill', [[owner, id], 'it did not start'])
      end({ status: 'failed' })
      throw error
    }
    follow(hooks, append, end).catch(error => report(error, `${origin} failed`))
    return id
  }

  /** dsh starts a job only where a plugin has declared this way that it can stop one. qdsh does not ask for that. */
  attachController() {
    return () => {}
  }

  /** @param {(snapshot: object, owner: unknown) => unknown} listener */
  onJobDone(listener) {
    return this.#subscribe('jobs/done', listener)
  }

  /** @param {(owner: unknown) => unknown} listener Called when a job starts or ends. */
  onJobsChanged(listener) {
    return this.#subscribe('jobs/changed', listener)
  }

  /** @type {(event: string, listener: (...args: any[]) => unknown) => () => unknown} */
  #subscribe(event, listener) {
    const withOwner = callback(originOf(this.ctx, 'the listener of jobs'), (args, task) => listener(...args, agentOf(task.agent)))
    return register(this.ctx, 'broadcast.subscribe', { event, listener: withOwner })
  }

  /** @param {unknown} [caller] */
  list(caller) {
    return call('jobs.list', handleOrCurrent(caller, 'jobs.list'))
  }

  /** @type {(id: string, caller?: unknown) => unknown} */
  get(id, caller) {
    return call('jobs.get', [handleOrCurrent(caller, 'jobs.get'), id])
  }

  /** @type {(id: string, caller?: unknown) => unknown} */
  read(id, caller) {
    return call('jobs.read', [handleOrCurrent(caller, 'jobs.read'), id])
  }

  /** @type {(id: string, caller?: unknown, reason?: string) => string} */
  kill(id, caller, reason) {
    return call('jobs.kill', [[handleOrCurrent(caller, 'jobs.kill'), id], reason]) ? 'requested' : 'already-finished'
  }

  /** @type {(id: string, timeoutMs: number, caller?: unknown, signal?: AbortSignal) => Promise<unknown>} */
  async wait(id, timeoutMs, caller, signal) {
    const job = [handleOrCurrent(caller, 'jobs.wait'), id]
    await request('jobs.wait', [job, Math.ceil(timeoutMs)], signal)
    return call('jobs.get', job)
  }
}

stubMembers(Jobs, 'jobs', 'readAt remove')

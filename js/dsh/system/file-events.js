// The `fs/...` events. Plugins receive the events of the native tools, and the events that plugins dispatch feed the
// read-before-write check.
import { report } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import { FsError } from '../../packages/dsh-fs.js'
import { Agent } from '../agent.js'
import { executionOf } from '../execution.js'

/** @import { Listener } from '../../cordis/events.js' */
/** @import { Callback } from '../../host/callbacks.js' */

/** @typedef {{ targetKey: string, displayPath: string }} Target */
/** @typedef {{ kind: string, version?: string } | null} Expect In Rust's format. */

/** @type {(path: string) => Target} */
const targetAt = path => ({ targetKey: path, displayPath: path })

/** @type {(event: string, expect: Expect, target: Target) => object | undefined} */
function intentFromRust(event, expect, target) {
  if (!expect || event === 'fs/write-intent') return expect ?? undefined
  if (expect.version) return { version: expect.version }
  throw new FsError(`"${target.displayPath}": file has not been read; read it, then retry`, 'FS_NOT_OBSERVED')
}

/**
 * Wraps a plugin's listener as a hook for the native file tools.
 * @param {string} name
 * @param {() => Listener | undefined} listener Returns `undefined` once the listener has been removed.
 * @returns {Callback}
 */
export function hook(name, listener) {
  return async ([{ event, call: handle, path, version }], task) => {
    const [target, exec] = [targetAt(path), executionOf(handle)]
    if (name === 'fs/observed') {
      await task.ask(null)
      const observation = version === null ? { kind: 'absent' } : { kind: 'present', version }
      return void Promise.resolve().then(() => listener()?.(target, observation, exec)).catch(report)
    }
    const handler = event === name ? listener() : undefined
    if (!handler) return task.ask(null)
    const intent = await handler(target, exec, async () => intentFromRust(name, await task.ask(null), target))
    return intent && { kind: 'replaceIfVersion', ...intent }
  }
}

/**
 * What qdsh does when a plugin dispatches one of the events.
 * @param {string} event
 * @param {Target} target
 * @param {any[]} rest
 */
export function answer(event, target, ...rest) {
  if (event === 'fs/observed') {
    const [{ version }, actor] = rest
    const agent = Agent.handleOf(actor?.agent)
    return void (agent && call('fs.remember', [agent, `${target.targetKey}`, version === undefined ? null : `${version}`]))
  }
  const [actor, next] = rest
  const agent = Agent.handleOf(actor?.agent)
  // Without an agent there is no record of earlier reads, so only creating a file is allowed.
  const expected = () => (agent ? call('fs.expectation', [agent, `${target.targetKey}`]) : { kind: 'createIfAbsent' })
  return Promise.resolve(next()).then(intent => intent ?? intentFromRust(event, expected(), target))
}

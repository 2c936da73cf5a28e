// Signals as events of `process`. A signal with no listener has its default action.
import native from 'qdsh:native'
import { Task } from '../../../host/task.js'
import process, { SIGNALS } from '../../process.js'
import { uncaught } from './exit.js'

const NO_ACTION = ['SIGCHLD', 'SIGCONT', 'SIGPIPE', 'SIGURG', 'SIGWINCH']
const { kill } = process
/** The signals whose default action has been replaced. @type {Set<string>} */
const caught = new Set()

/** @param {string} name */
async function deliver(name) {
  const task = new Task(native.program.signals(SIGNALS[name])).unref()
  for (;;) {
    await task.ask()
    try {
      if (!process.emit(name, name, SIGNALS[name]) && !NO_ACTION.includes(name)) process.kill(process.pid, name)
    } catch (error) {
      uncaught(error)
    }
  }
}

export function forwardSignals() {
  process.on('newListener', (/** @type {string} */ name) => {
    if (!Object.hasOwn(SIGNALS, name) || caught.has(name)) return
    caught.add(name)
    void deliver(name)
  })
  // After cleaning up, a listener removes itself and sends the signal again, to end by it.
  process.kill = (/** @type {number} */ pid, /** @type {any} */ signal = 'SIGTERM') => {
    const isUnheard = caught.has(signal) && process.listenerCount(signal) === 0 && !NO_ACTION.includes(signal)
    if (pid === process.pid && isUnheard) native.program.resetSignal(SIGNALS[signal])
    return kill(pid, signal)
  }
}

// How a script ends: by `process.exit`, by an uncaught error, or when nothing is pending.
import native from 'qdsh:native'
import { messageOf, placeOf } from '../../../host/errors.js'
import { hasReferencedChannels } from '../../../host/port.js'
import { setImmediate } from '../../../globals/timers.js'
import process from '../../process.js'

/** Node's exit codes. */
const [UNCAUGHT, HANDLER_THREW, UNSETTLED] = [1, 7, 13]

export const state = { isLoading: true, rejections: 'throw' }
let isExiting = false
/** Whether `beforeExit` was emitted, with nothing pending since. */
let wasIdle = false

/** @param {unknown} [code] @returns {never} */
export function exit(code) {
  if (code !== undefined && code !== null) process.exitCode = code
  if (!isExiting) {
    isExiting = true
    process.emit('exit', Number(process.exitCode ?? 0))
  }
  return native.program.exit(Number(process.exitCode ?? 0) | 0)
}

/** @param {any} error */
function print(error) {
  const place = placeOf(error)
  const needsNode = /WebAssembly is not defined|not supported by qdsh/.test(error?.message)
  const advice = needsNode ? '\n  fix: install Node, and put QDSH_NODE=node in $DSH_HOME/.env, so that scripts run in it' : ''
  const headline = error instanceof Error ? messageOf(error).replace(/^(?!\w+Error: )/, `${error.name}: `) : `Uncaught ${messageOf(error)}`
  const frames = `${error?.stack ?? ''}`.split('\n').filter(line => /^\s+at /.test(line) && !/qdsh:|\(native\)$/.test(line))
  native.print([`${place ? `${place}: ` : ''}${headline}${advice}`, ...frames, ''].join('\n'))
}

/** @param {unknown} error @param {boolean} [isRejection] */
export function uncaught(error, isRejection = false) {
  const origin = isRejection ? 'unhandledRejection' : 'uncaughtException'
  try {
    if (isRejection && state.rejections !== 'strict') {
      if (process.emit('unhandledRejection', error) || state.rejections === 'none') return
      if (state.rejections === 'warn') return print(error)
    }
    process.emit('uncaughtExceptionMonitor', error, origin)
    if (process.emit('uncaughtException', error, origin)) return void setImmediate(() => {})
  } catch (thrown) {
    print(thrown)
    native.program.exit(HANDLER_THREW)
  }
  print(error)
  exit(UNCAUGHT)
}

/** Called after each turn of the event loop. */
export function afterTurn() {
  if (hasReferencedChannels()) return void (wasIdle = false)
  if (wasIdle) {
    if (!state.isLoading) exit()
    native.print('error: the script is still awaiting something, and nothing is left that could settle it\n')
    exit(process.exitCode ?? UNSETTLED)
  }
  // One more turn, in which the promises of the listeners can start new work.
  setImmediate(() => {}).unref()
  process.emit('beforeExit', Number(process.exitCode ?? 0))
  wasIdle = !hasReferencedChannels()
}

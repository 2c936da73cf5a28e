// A plugin as the app of its profile: it has the command line and stdout, and decides when qdsh exits.
import native from 'qdsh:native'
import { setInterval } from '../globals/timers.js'
import { report } from '../host/errors.js'
import { call } from '../host/methods.js'
import { hasReferencedChannels } from '../host/port.js'
import process from '../node/process.js'
import { started } from './rows.js'

const SERVICES = ['appExit', 'appReady', 'cmdlineArgs']
const CHECK_MS = 50

/** @type {PromiseWithResolvers<number>} */
const exited = Promise.withResolvers()
/** @type {Set<() => unknown> | undefined} Unset once every row has started. */
let waiting = new Set()
/** @type {number | undefined} */
let parserStatus
let hasStdout = false

/** @param {unknown} code */
const toStatus = code => (Number.isInteger(Number(code ?? 0)) ? Number(code ?? 0) & 255 : 1)

/** @param {unknown} code */
export const exit = code => exited.resolve(toStatus(code))

/** @param {number} code The parser has printed help or an error, so the rows that wait for its flags will never start. */
export const endAfterParse = code => void (parserStatus ??= toStatus(code))

/** Plugins otherwise print to stderr, since stdout carries the output of qdsh's own app. */
export function takeStdout() {
  if (hasStdout) return
  hasStdout = true
  /** @type {(chunk: string | Uint8Array, ...rest: unknown[]) => boolean} */
  process.stdout.write = (chunk, ...rest) => {
    call('cmdline.print', typeof chunk === 'string' ? chunk : native.decodeUtf8(chunk))
    const done = rest.at(-1)
    if (typeof done === 'function') process.nextTick(done)
    return true
  }
  Object.assign(console, new (native.load('node:console').Console)(process.stdout, process.stderr))
}

/** @param {() => unknown} listener */
export function onReady(listener) {
  if (waiting) waiting.add(listener)
  else listener()
  return () => void waiting?.delete(listener)
}

export function afterStart() {
  if (parserStatus !== undefined) return { ended: parserStatus }
  return started.some(({ entry }) => SERVICES.some(name => entry.fiber?.inject.includes(name))) ? 'running' : 'unread'
}

/** As in Node, the app also ends on an error that nothing catches, or when it has nothing left to wait for. */
export function run() {
  const listeners = waiting ?? []
  waiting = undefined
  for (const listener of listeners) (async () => listener())().catch(error => (report(error), exit(1)))
  const isBusy = () => hasReferencedChannels() || call('agents.list').some((/** @type {number} */ agent) => call('agent.status', agent) === 'running')
  setInterval(() => {
    if (native.hasUncaught()) exit(1)
    else if (!isBusy()) exit(parserStatus ?? process.exitCode)
  }, CHECK_MS).unref()
  return exited.promise
}

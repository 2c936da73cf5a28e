// A tool call and its result as plugins see them. There is one `exec` object for each call.
import { call } from '../host/methods.js'
import { agentOf } from './agent.js'
import { deepFreeze, contentToRust, messageToRust, textOf } from './messages.js'
import { structuredText } from './values.js'

/** @import { Task } from '../host/callbacks.js' */
/** @import { Message } from './messages.js' */

/** @type {Map<number, Execution>} */
const executions = new Map()
/** @type {Map<symbol, number>} */
const handles = new Map()

/** @param {unknown} token */
export const handleOfToken = token => handles.get(/** @type {symbol} */ (token))

export class Execution {
  /** @type {AbortController | undefined} */
  #controller
  /** @type {AbortSignal | undefined} */
  #signal
  /** @type {Message[]} */
  #contexts = []
  #concludesTurn = false
  token = Symbol('call')

  /** @param {number} handle */
  constructor(handle) {
    const [agent, callId, name, args, parentHandle, path] = call('call.describe', handle)
    const parent = parentHandle ? executionOf(parentHandle) : undefined
    this.agent = agentOf(agent)
    /** @type {string} */
    this.callId = callId
    /** @type {string} */
    this.rootCallId = parent?.rootCallId ?? callId
    /** @type {string} */
    this.name = name
    this.arguments = deepFreeze(args)
    /** @type {string | undefined} */
    this.path = path?.relative
    /** @type {string | undefined} */
    this.absolutePath = path?.absolute
    /** @type {symbol | undefined} */
    this.parent = parent?.token
  }

  /** @param {Execution} exec */
  static abort(exec) {
    ;(exec.#controller ??= new AbortController()).abort()
  }

  /**
   * What the tool requested through `deferContext` and `concludeTurn`.
   * @param {Execution} exec
   */
  static requests(exec) {
    return { additionalContexts: exec.#contexts, concludesTurn: exec.#concludesTurn }
  }

  get signal() {
    return (this.#signal ??= (this.#controller ??= new AbortController()).signal)
  }

  set signal(signal) {
    this.#signal = signal
  }

  /** @param {Message} message Added to the history after the tool's result. */
  deferContext(message) {
    this.#contexts.push(message)
  }

  concludeTurn() {
    this.#concludesTurn = true
  }
}

/**
 * @param {number} handle
 * @param {Task} [task] If Rust cancels this task, the call's signal aborts.
 * @returns {Execution}
 */
export function executionOf(handle, task) {
  const exec = executions.get(handle) ?? new Execution(handle)
  executions.set(handle, exec)
  handles.set(exec.token, handle)
  task?.whenAbandoned(() => Execution.abort(exec))
  return exec
}

/** @param {number} handle */
export function release(handle) {
  const exec = executions.get(handle)
  if (exec) handles.delete(exec.token)
  executions.delete(handle)
}

/** @param {any} result In Rust's format. */
export function resultFromRust({ content, value, structure, meta, contexts, concludesTurn, error }) {
  return {
    content,
    isError: error !== null,
    ...(error ? { error: { message: error.message, info: { name: 'ToolError', code: error.code } } } : { value: structure ? structuredText(structure, textOf(content)) : (value ?? textOf(content)) }),
    ...(meta !== null && { meta }),
    ...(contexts.length > 0 && { additionalContexts: contexts }),
    ...(concludesTurn && { concludesTurn }),
  }
}

/** @param {any} result */
export function resultToRust({ content, value, meta, additionalContexts = [], concludesTurn = false, isError, error }) {
  const code = isError ? (error?.info?.code ?? 'TOOL_ERROR') : null
  return { content: contentToRust(content), value, meta, contexts: additionalContexts.map(messageToRust), concludesTurn, code }
}

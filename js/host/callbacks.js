// Functions that Rust calls. `src/plugin/bridge/callback.rs` is the other end.
import { errorOf } from './errors.js'
import { current } from './port.js'

/** @typedef {(params: any, task: Task) => unknown} Callback */
/** @typedef {{ callback: number, task: number, agent: number | null, params: unknown }} Invocation */
/** @typedef {{ resolve: (value: any) => void, reject: (error: unknown) => void }} Waiter */

/** @type {Map<number, Callback>} */
const callbacks = new Map()
/** @type {Map<number, Task>} */
const tasks = new Map()
let lastCallback = 0

/** One invocation of a callback. Rust pulls its steps one at a time: any requests made with `ask`, and then the result. */
export class Task {
  /** @type {(() => unknown)[]} */
  #steps = []
  /** @type {Waiter | undefined} */
  #stepWaiter
  /** @type {Waiter[]} */
  #questions = []
  /** @type {AbortController | undefined} */
  #controller
  /** @type {(() => void)[] | undefined} Unset once the task has been abandoned. */
  #onAbandon = []
  /** @type {Promise<void> | undefined} Resolves once the result has been posted. */
  returned

  /** @param {number} agent The handle of the agent that it runs for, or 0 for none. */
  constructor(agent) {
    this.agent = agent
  }

  /** Aborts when Rust stops waiting. */
  get signal() {
    if (!this.#controller) {
      const controller = (this.#controller = new AbortController())
      this.whenAbandoned(() => controller.abort())
    }
    return this.#controller.signal
  }

  /** @param {() => void} action */
  whenAbandoned(action) {
    if (this.#onAbandon) this.#onAbandon.push(action)
    else action()
  }

  /**
   * @param {unknown} question
   * @returns {Promise<any>}
   */
  ask(question) {
    return new Promise((resolve, reject) => {
      if (!this.#onAbandon) throw this.signal.reason
      this.#questions.push({ resolve, reject })
      this.post(() => ({ ask: question ?? null }))
    })
  }

  /** @param {() => unknown} step Returns the step, or throws the task's failure. */
  post(step) {
    const waiter = this.#stepWaiter
    this.#stepWaiter = undefined
    if (!waiter) return void this.#steps.push(step)
    try {
      waiter.resolve(step())
    } catch (error) {
      waiter.reject(error)
    }
  }

  take() {
    const step = this.#steps.shift()
    return step ? step() : new Promise((resolve, reject) => (this.#stepWaiter = { resolve, reject }))
  }

  /** @param {{ value?: unknown, failure?: { code: string, message: string } }} answer */
  answer({ value, failure }) {
    const pending = this.#questions.shift()
    if (failure) pending?.reject(errorOf(failure))
    else pending?.resolve(value)
  }

  abandon() {
    const actions = this.#onAbandon ?? []
    this.#onAbandon = undefined
    for (const action of actions) action()
    for (const pending of this.#questions.splice(0)) pending.reject(this.signal.reason)
  }
}

/**
 * Registers a function, and returns a reference to it that can be passed to a Rust method.
 * @param {string} origin Describes the function and its plugin, for error messages.
 * @param {Callback} run
 */
export function callback(origin, run) {
  callbacks.set(++lastCallback, run)
  return { id: lastCallback, origin }
}

/** @param {number} id */
export const forget = id => callbacks.delete(id)

/**
 * @param {Invocation} invocation
 * @param {Task} task
 * @returns {any}
 */
function invoke({ callback, params }, task) {
  current.agent = task.agent || undefined
  return callbacks.get(callback)?.(params, task)
}

/** @param {Invocation} invocation */
export const notify = invocation => invoke(invocation, new Task(invocation.agent ?? 0))

/** @param {Invocation} invocation */
export function start(invocation) {
  const task = new Task(invocation.agent ?? 0)
  const result = invoke(invocation, task)
  if (typeof result?.then !== 'function') return { done: result ?? null }
  tasks.set(invocation.task, task)
  /** @param {() => unknown} last */
  const end = last => task.post(() => (tasks.delete(invocation.task), last()))
  task.returned = Promise.resolve(result).then(
    value => end(() => ({ done: value ?? null })),
    error => end(() => Promise.reject(error)),
  )
  return task.take()
}

/** @param {{ task: number, value?: unknown, failure?: { code: string, message: string } }} answer */
export function resume(answer) {
  const task = tasks.get(answer.task)
  current.agent = task?.agent || undefined
  task?.answer(answer)
  return task?.take()
}

/** @param {number} id Resolves when the callback has returned, which it may do before its question is answered. */
export function whenReturned(id) {
  const task = tasks.get(id)
  return task && Promise.race([task.returned, new Promise(resolve => task.whenAbandoned(() => resolve(undefined)))])
}

/** @param {number} id */
export function abandon(id) {
  tasks.get(id)?.abandon()
  tasks.delete(id)
}

/** Does nothing. When it returns, Rust knows that every earlier message has been handled. */
export function barrier() {}

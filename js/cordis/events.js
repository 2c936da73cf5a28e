// Listeners by event name, and the five ways of calling them.

/** A first argument with this method chooses which contexts receive the event. */
export const FILTER = Symbol.for('cordis.filter')

/** @typedef {(...args: any[]) => any} Listener */
/** @typedef {{ ctx: object, listener: Listener, global?: boolean }} Entry */

/** @param {unknown} value */
export const isBailed = value => value !== undefined && value !== null && value !== false

export class Events {
  /** @type {Map<string | symbol, Entry[]>} */
  #entries = new Map()

  /**
   * @param {string | symbol} name
   * @param {Entry} entry
   * @param {boolean} prepend
   */
  add(name, entry, prepend) {
    const entries = this.#entries.get(name) ?? []
    this.#entries.set(name, prepend ? [entry, ...entries] : [...entries, entry])
    return () => void this.#entries.set(name, this.#entries.get(name)?.filter(other => other !== entry) ?? [])
  }

  /**
   * Takes the receiver and the name off the front of `args`, and returns the listeners.
   * @param {any[]} args
   */
  #listeners(args) {
    const receiver = typeof args[0] === 'object' || typeof args[0] === 'function' ? args.shift() : undefined
    const receives = (/** @type {Entry} */ { ctx, global }) => global || (receiver?.[FILTER]?.(ctx) ?? true)
    return (this.#entries.get(args.shift()) ?? []).filter(receives).map(({ listener }) => listener.bind(receiver))
  }

  /** @param {any[]} args */
  emit(args) {
    for (const listener of this.#listeners(args)) listener(...args)
  }

  /**
   * Like `emit`, but every listener runs even if one throws.
   * @param {any[]} args
   * @param {(ctx: object, error: unknown) => void} failed Gets the context of that listener.
   */
  emitEach([name, ...args], failed) {
    for (const { ctx, listener } of this.#entries.get(name) ?? []) {
      try {
        listener(...args)
      } catch (error) {
        failed(ctx, error)
      }
    }
  }

  /** @param {any[]} args */
  bail(args) {
    for (const listener of this.#listeners(args)) {
      const result = listener(...args)
      if (isBailed(result)) return result
    }
  }

  /** @param {any[]} args */
  async serial(args) {
    for (const listener of this.#listeners(args)) {
      const result = await listener(...args)
      if (isBailed(result)) return result
    }
  }

  /** @param {any[]} args */
  async parallel(args) {
    const results = await Promise.allSettled(this.#listeners(args).map(async listener => listener(...args)))
    const errors = results.flatMap(result => (result.status === 'rejected' ? [result.reason] : []))
    if (errors.length > 0) throw new AggregateError(errors, 'some listeners failed')
  }

  /** @param {any[]} args The last is the default, which runs if every listener calls `next()`. */
  waterfall(args) {
    const listeners = this.#listeners(args)
    const last = args.pop()
    /** @type {(at: number) => any} */
    const run = at => (listeners[at] ?? last)(...args, () => run(at + 1))
    return run(0)
  }
}

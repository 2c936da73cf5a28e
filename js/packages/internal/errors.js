// Errors with a stable `code`, which callers branch on.

export class HarnessError extends Error {
  /** @param {string} message @param {string} code @param {ErrorOptions} [options] */
  constructor(message, code, options) {
    super(message, options)
    this.name = new.target.name
    this.code = code
  }
}

/** A failed model call. `failure` is the same as plain data. */
export class LlmError extends HarnessError {
  /**
   * @param {string} message @param {string} code
   * @param {ErrorOptions & { status?: number, providerRetryAfterMs?: number, requestId?: string }} [options]
   */
  constructor(message, code, options = {}) {
    if (!message || !code) throw new TypeError('an LlmError needs a message and a code')
    super(message, code, options)
    const { status, providerRetryAfterMs, requestId } = options
    const facts = Object.entries({ message, code, status, providerRetryAfterMs, requestId })
    this.failure = Object.freeze(Object.fromEntries(facts.filter(([, fact]) => fact !== undefined)))
  }
}

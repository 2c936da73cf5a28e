// The base classes of dsh's errors.
import { defined } from './values.js'

/** An error whose `name` is that of its class. */
export class NamedError extends Error {
  /** @param {string} message @param {ErrorOptions} [options] */
  constructor(message, options) {
    super(message, options)
    this.name = new.target.name
  }
}

/** An error with a stable `code`, which callers branch on. */
export class HarnessError extends NamedError {
  /** @param {string} message @param {string} code @param {ErrorOptions} [options] */
  constructor(message, code, options) {
    super(message, options)
    this.code = code
  }
}

/** Some of dsh's errors take their code before their message. */
export class CodeFirstError extends HarnessError {
  /** @param {string} code @param {string} message @param {ErrorOptions} [options] */
  constructor(code, message, options) {
    super(message, code, options)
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
    this.failure = Object.freeze(defined({ message, code, status, providerRetryAfterMs, requestId }))
  }
}

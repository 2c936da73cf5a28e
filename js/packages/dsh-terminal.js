// `@deepseek-ai/dsh-terminal`, as plugins import it.

export class TerminalError extends Error {
  name = 'TerminalError'

  /** @param {string} message @param {string} code */
  constructor(message, code) {
    super(message)
    this.code = code
  }
}

export class TerminalBackendCleanupError extends AggregateError {
  name = 'TerminalBackendCleanupError'

  /** @param {unknown} spawnError @param {unknown} cleanupError */
  constructor(spawnError, cleanupError) {
    super([spawnError, cleanupError], 'a terminal could not start, and could not be cleaned up either')
    this.spawnError = spawnError
    this.cleanupError = cleanupError
  }
}

export { brand as TerminalSessionId } from './internal/values.js'

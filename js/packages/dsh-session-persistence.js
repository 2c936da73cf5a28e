// `@deepseek-ai/dsh-session-persistence`, as plugins import it.
import { NamedError } from './internal/errors.js'

export { brand as SessionPersistenceRevision } from './internal/values.js'

export class SessionPersistenceCorruptionError extends NamedError {}

export class SessionFormatUnsupportedError extends NamedError {
  /** @param {string} message @param {unknown} [location] */
  constructor(message, location) {
    super(message)
    this.location = location
  }
}

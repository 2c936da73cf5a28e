// `@deepseek-ai/dsh-workflow`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export { brand as WorkflowRunId } from './internal/values.js'

export class WorkflowError extends HarnessError {
  /** @param {string} message @param {string} code @param {ErrorOptions & { fatal?: boolean }} [options] */
  constructor(message, code, options) {
    super(message, code, options)
    this.fatal = options?.fatal ?? true
  }
}

/** @param {unknown} error */
export const isFatalWorkflowError = error => error instanceof WorkflowError && error.fatal

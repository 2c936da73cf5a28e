// `@deepseek-ai/dsh-workspace`, as plugins import it.
import fs from '../node/fs.js'
import { NamedError } from './internal/errors.js'

export { brand as WorkspaceId } from './internal/values.js'

/** @param {string} path */
export const realpathNormalize = async path => fs.realpathSync(path)

export class WorkspaceMoveInvalidError extends NamedError {}

export class WorkspaceOrderInvalidError extends NamedError {
  /** @param {string} workspaceId */
  constructor(workspaceId) {
    super(`there is no workspace '${workspaceId}'`)
    this.workspaceId = workspaceId
  }
}

export class WorkspaceUnknownSessionError extends NamedError {
  /** @param {string} sessionId */
  constructor(sessionId) {
    super(`there is no session '${sessionId}'`)
    this.sessionId = sessionId
  }
}

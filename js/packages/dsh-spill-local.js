// `@deepseek-ai/dsh-spill-local`, as plugins import it.
import crypto from '../node/crypto.js'
import { paths } from '../node/internal/path.js'

/** Where dsh keeps a session's long tool results. @type {(root: string, sessionId: string) => string} */
export const sessionDir = (root, sessionId) => paths.join(root, `session-${crypto.createHash('sha256').update(sessionId).digest('hex').slice(0, 12)}`)

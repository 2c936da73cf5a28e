// `@deepseek-ai/dsh-anonymous-user-id`: a random id that is kept in dsh's home. qdsh itself never reads or sends it.
import fs from '../node/fs.js'
import { paths } from '../node/internal/path.js'
import { resolveDshHome } from './dsh-home-paths.js'

export const ANONYMOUS_USER_ID_FILE_NAME = '.anonymous-user-id'

/** @type {Map<string, string>} By file, so that an id holds for the run even if it cannot be saved. */
const ids = new Map()

/** @param {{ env?: Record<string, string>, randomUUID?: () => string }} [options] */
export function getOrCreateAnonymousUserId({ env, randomUUID = () => crypto.randomUUID() } = {}) {
  const file = paths.join(resolveDshHome(undefined, env), ANONYMOUS_USER_ID_FILE_NAME)
  if (ids.has(file)) return ids.get(file)
  const saved = fs.existsSync(file) ? String(fs.readFileSync(file, 'utf8')).trim() : ''
  const id = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(saved) ? saved : randomUUID()
  ids.set(file, id)
  try {
    fs.mkdirSync(paths.dirname(file), { recursive: true })
    if (id !== saved) fs.writeFileSync(file, `${id}\n`)
  } catch {
    // A read-only home only costs the next run its id.
  }
  return id
}

// `@deepseek-ai/dsh-atomic-write`. The lock is dsh's, a file named `FILE.lock` with a process id, so both can share a file.
import fs from '../node/fs.js'
import { paths } from '../node/internal/path.js'
import process, { WINDOWS } from '../node/process.js'

const RETRY_MS = 25

/**
 * Replaces a file, so that a reader sees the old content or the new and never a part.
 * @param {string} file @param {string | Uint8Array} content @param {{ mode?: number, dirMode?: number }} [options]
 */
export async function writeFileAtomic(file, content, { mode, dirMode } = {}) {
  const draft = `${file}.${crypto.randomUUID().slice(0, 8)}.tmp`
  fs.mkdirSync(paths.dirname(file), { recursive: true, mode: dirMode })
  try {
    fs.writeFileSync(draft, content, { mode, flag: 'wx' })
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** Creates a lock file, unless it exists. @param {string} lock */
function claim(lock) {
  try {
    fs.writeFileSync(lock, `${process.pid}\n`, { mode: 0o600, flag: 'wx' })
    return true
  } catch (/** @type {any} */ error) {
    // Windows says EPERM of a file that is being deleted.
    if (error.code === 'EEXIST' || (WINDOWS && error.code === 'EPERM')) return false
    throw error
  }
}

/** Whether the process that holds a lock has ended. @param {string} lock */
function isAbandoned(lock) {
  try {
    const pid = Number.parseInt(fs.readFileSync(lock, 'utf8'))
    if (pid > 0) process.kill(pid, 0)
    return false
  } catch (/** @type {any} */ error) {
    return error.code === 'ESRCH'
  }
}

/** Removes an abandoned lock. A second lock keeps two waiters from removing each other's new one. @param {string} lock */
function clearAbandoned(lock) {
  const guard = `${lock}.clearing`
  if (!isAbandoned(lock) || !claim(guard)) return
  try {
    if (isAbandoned(lock)) fs.rmSync(lock, { force: true })
  } finally {
    fs.rmSync(guard)
  }
}

/**
 * Runs `operation` while no other writer of `file` runs, in any process.
 * @template T
 * @param {string} file @param {() => T} operation @param {{ waitMs?: number, signal?: AbortSignal }} [options]
 */
export async function withFileLock(file, operation, { waitMs = 2000, signal } = {}) {
  const [lock, end] = [`${file}.lock`, Date.now() + waitMs]
  for (;;) {
    signal?.throwIfAborted()
    clearAbandoned(lock)
    if (claim(lock)) break
    if (Date.now() >= end) throw new Error(`timed out waiting for the lock ${lock}; remove it if nothing is writing ${file}`)
    await new Promise(resolve => setTimeout(resolve, RETRY_MS))
  }
  try {
    return await operation()
  } finally {
    fs.rmSync(lock, { force: true })
  }
}

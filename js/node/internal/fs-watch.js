// `fs.watch`, on the system's notifications, and `fs.watchFile`, which polls.
import native from 'qdsh:native'
import { clearInterval, setInterval } from '../../globals/timers.js'
import { current } from '../../host/port.js'
import { Task } from '../../host/task.js'
import EventEmitter from '../events.js'
import { within } from './async-context.js'
import { unsupported, wrongType } from './errors.js'
import { Stats, decoded, systemError, toOptions, toPath } from './fs-core.js'
import { realpath, stat } from './fs-paths.js'
import { paths } from './path.js'

const POLL_INTERVAL = 5007

/** @typedef {{ path: string, isFolder: boolean, persistent: boolean, notify: (event: string, name: string) => void }} Watch */

/** One of the system's watchers, and the watches that it serves. */
class Source {
  #handle = native.watcher()
  #task = new Task(this.#handle)
  /** @type {Map<string, Set<Watch>>} */
  #watches = new Map()
  #recursive
  #persistent = 0

  /** @param {boolean} recursive */
  constructor(recursive) {
    this.#recursive = recursive
    void this.#deliver()
  }

  async #deliver() {
    for (let batch; (batch = await this.#task.ask().catch(() => null)); ) {
      for (const [event, path] of batch) {
        const roots = this.#recursive ? [...this.#watches.keys()] : [path, paths.dirname(path)]
        for (const watch of new Set(roots.flatMap(root => [...(this.#watches.get(root) ?? [])]))) {
          queueMicrotask(() => watch.notify(event, paths.relative(watch.path, path) || paths.basename(path)))
        }
      }
    }
  }

  /** @param {Watch} watch */
  add(watch) {
    try {
      this.#handle.add(watch.path, this.#recursive)
      this.#watches.set(watch.path, (this.#watches.get(watch.path) ?? new Set()).add(watch))
    } finally {
      this.#stopIfUnused()
    }
  }

  /** @param {Watch} watch */
  remove(watch) {
    this.keepAlive(watch, false)
    const others = this.#watches.get(watch.path)
    others?.delete(watch)
    if (others?.size !== 0) return
    this.#watches.delete(watch.path)
    this.#handle.remove(watch.path)
    this.#stopIfUnused()
  }

  /** @param {Watch} watch @param {boolean} persistent */
  keepAlive(watch, persistent) {
    this.#persistent += Number(persistent) - Number(watch.persistent)
    watch.persistent = persistent
    if (this.#persistent > 0) this.#task.ref()
    else this.#task.unref()
  }

  #stopIfUnused() {
    if (this.#watches.size > 0) return
    if (shared === this) shared = undefined
    this.#task.close()
    this.#handle.stop()
  }
}

/** Serves every watch that is not recursive. @type {Source | undefined} */
let shared

class FSWatcher extends /** @type {any} */ (EventEmitter) {
  /** @type {Source | undefined} */
  #source
  /** @type {Watch} */
  #watch

  /** @param {string} path @param {any} options */
  constructor(path, { recursive, persistent = true, encoding = 'utf8', signal, ignore }) {
    super()
    if (ignore) throw unsupported('The ignore option of node:fs.watch')
    const { frame } = current
    /** @type {Watch['notify']} */
    const notify = (event, name) => this.#source && within(frame, () => this.emit('change', event, decoded(native.encodeUtf8(name), encoding)))
    try {
      this.#watch = { path: realpath(path), isFolder: stat(path).isDirectory(), persistent: false, notify }
      this.#source = recursive && this.#watch.isFolder ? new Source(true) : (shared ??= new Source(false))
      this.#source.add(this.#watch)
    } catch (/** @type {any} */ error) {
      error.message = error.message.replace(/^\w+: (.*?), \w+ '.*$/s, '$1')
      throw systemError(error, 'watch', path)
    }
    this.#source.keepAlive(this.#watch, persistent)
    if (signal?.aborted) this.close()
    signal?.addEventListener('abort', () => this.close())
  }

  close() {
    if (!this.#source) return
    this.#source.remove(this.#watch)
    this.#source = undefined
    queueMicrotask(() => this.emit('close'))
  }

  ref() { return (this.#source?.keepAlive(this.#watch, true), this) }
  unref() { return (this.#source?.keepAlive(this.#watch, false), this) }
}

/** @param {unknown} path @param {any} [options] @param {Function} [listener] */
export function watch(path, options, listener) {
  if (typeof options === 'function') [options, listener] = [{}, options]
  const watcher = new FSWatcher(toPath(path), toOptions(options))
  return listener ? watcher.on('change', listener) : watcher
}

/** The promise form. @param {unknown} path @param {any} [options] */
export async function* changes(path, options) {
  const watcher = watch(path, options)
  try {
    for await (const [eventType, filename] of EventEmitter.on(watcher, 'change', { signal: options?.signal })) yield { eventType, filename }
  } finally {
    watcher.close()
  }
}

/** @type {Map<string, any>} */
const polled = new Map()
const FIELDS = 'dev mode nlink uid gid rdev blksize ino size blocks atimeMs mtimeMs ctimeMs birthtimeMs'.split(' ')

/** A file that cannot be read has all zeros. @param {string} path @param {object} options */
function statOrZeros(path, options) {
  try {
    return stat(path, options)
  } catch {
    return new Stats(Object.fromEntries(FIELDS.map(name => [name, 0])), options)
  }
}

/** @param {string} path @param {any} options */
function poll(path, { interval = POLL_INTERVAL, persistent = true, bigint }) {
  const watcher = Reflect.construct(EventEmitter, [])
  let last = statOrZeros(path, { bigint })
  const timer = setInterval(() => {
    const [previous, now] = [last, statOrZeros(path, { bigint })]
    last = now
    if (['mtimeMs', 'ctimeMs', 'size', 'ino', 'mode'].some(name => now[name] !== previous[name])) watcher.emit('change', now, previous)
  }, interval)
  if (!persistent) timer.unref()
  // As in Node, a missing file is reported once at the start.
  if (!last.mode) queueMicrotask(() => watcher.emit('change', last, last))
  return Object.assign(watcher, { stop: () => clearInterval(timer), ref: () => (timer.ref(), watcher), unref: () => (timer.unref(), watcher) })
}

/** @param {unknown} file @param {any} options @param {Function} [listener] */
export function watchFile(file, options, listener) {
  if (typeof options === 'function') [options, listener] = [{}, options]
  if (typeof listener !== 'function') throw wrongType('listener', 'a function', listener)
  const path = paths.resolve(toPath(file))
  if (!polled.has(path)) polled.set(path, poll(path, options ?? {}))
  return polled.get(path).on('change', listener)
}

/** @param {unknown} file @param {Function} [listener] */
export function unwatchFile(file, listener) {
  const path = paths.resolve(toPath(file))
  const watcher = polled.get(path)
  if (listener) watcher?.off('change', listener)
  if (listener && watcher?.listenerCount('change') > 0) return
  watcher?.stop()
  polled.delete(path)
}

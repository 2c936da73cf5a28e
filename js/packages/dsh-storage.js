// `@deepseek-ai/dsh-storage`, as plugins import it.
import { CodeFirstError } from './internal/errors.js'

export const UNIT_NAME_RE = /^[a-z][a-z0-9_]*$/

export class StorageError extends CodeFirstError {}

/** @param {string} name */
export const storageBackendServiceKey = name => `storage.backend.${name}`

export class BackendRegistry {
  /** @type {Map<string, any>} */
  #backends = new Map()

  /** @param {string} name @param {unknown} backend */
  register(name, backend) {
    if (this.#backends.has(name)) throw new StorageError('duplicate-backend', `there is already a storage backend named '${name}'`)
    this.#backends.set(name, backend)
    return () => void (this.#backends.get(name) === backend && this.#backends.delete(name))
  }

  /** @param {string} name */
  get(name) {
    if (this.#backends.has(name)) return this.#backends.get(name)
    throw new StorageError('backend-not-found', `no storage backend is named '${name}'; there are: ${this.names().join(', ')}`)
  }

  names() {
    return [...this.#backends.keys()]
  }
}

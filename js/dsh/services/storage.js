// The `storage` service: the registry of backends, and of the forms of data that are built on them.
import { BackendRegistry, StorageError } from '../../packages/dsh-storage.js'
import { BuiltInService } from '../built-in-service.js'
import { jsonBackend } from '../storage/backend.js'

const backends = new BackendRegistry()
backends.register('json', jsonBackend)

/** @type {Map<string, unknown>} */
const forms = new Map()

export default class Storage extends BuiltInService {
  backend = backends

  get domain() {
    return this.ctx.get('storageDomain')
  }

  /** @type {(form: string, facility: unknown) => () => void} */
  mount(form, facility) {
    if (form === 'domain' || forms.has(form)) throw new StorageError('duplicate-mount', `the storage form "${form}" is already mounted`)
    forms.set(form, facility)
    return () => void (forms.get(form) === facility && forms.delete(form))
  }

  /** @param {string} form */
  form(form) {
    if (form === 'domain') return this.domain
    if (!forms.has(form)) throw new StorageError('form-not-mounted', `no storage form "${form}" is mounted`)
    return forms.get(form)
  }
}

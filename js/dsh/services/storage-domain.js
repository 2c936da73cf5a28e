// The `storageDomain` service: durable tables of records for plugins.
import { DomainError } from '../../packages/dsh-storage-domain.js'
import { BuiltInService } from '../built-in-service.js'
import { Domain } from '../storage/domain.js'

/** @type {Map<string, Domain>} */
const domains = new Map()

export default class StorageDomain extends BuiltInService {
  /** @param {{ name: string }} spec */
  async open(spec) {
    if (domains.has(spec.name)) throw new DomainError('already-open', `the domain "${spec.name}" is already open`)
    const domain = new Domain(this.ctx.root, spec, () => domains.delete(spec.name))
    // Closing is left to the plugin, whose own disposers may still write.
    this.ctx.effect(() => () => Domain.settled(domain))
    domains.set(spec.name, domain)
    return domain
  }

  /** @param {string} name */
  get(name) {
    return domains.get(name)
  }

  async closeAll() {
    await Promise.all([...domains.values()].map(domain => domain.close()))
  }
}

// The `credentials` service: the API keys that model providers use, by name.
import { call } from '../../host/methods.js'
import { credentialRef } from '../../packages/dsh-credentials.js'
import { notify } from '../notify.js'
import { stubMembers } from '../stubs.js'

/** @import { Context } from '../../cordis/context.js' */

export default class Credentials {
  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /** @param {string} name */
  async resolve(name) {
    return call('credentials.resolve', credentialRef(name)) ?? undefined
  }

  /** @param {string} name */
  async describe(name) {
    const found = await this.resolve(name)
    return { configured: Boolean(found), ...(found && { source: found.source }), writable: found?.source !== 'env' }
  }

  /** @type {(name: string, value: string) => Promise<void>} */
  async set(name, value) {
    if (typeof value !== 'string' || !value.trim()) throw new TypeError(`the key for ${name} is empty; credentials.unset() removes one`)
    this.#store(name, value)
  }

  /** @param {string} name */
  async unset(name) {
    this.#store(name, null)
  }

  /**
   * @param {string} name
   * @param {string | null} value
   */
  #store(name, value) {
    call('credentials.store', [credentialRef(name), value])
    notify(this.ctx, 'credentials/reference-updated', name)
  }
}

stubMembers(Credentials, 'credentials', 'readRecord describeRecord listRecords modifyRecord deleteRecord')

// The `spillStore` service.
import native from 'qdsh:native'
import { request } from '../../host/methods.js'
import { scopeOf } from '../registration.js'

export default class SpillStore {
  /** @param {import('../../cordis/context.js').Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /** @param {{ content: string }} text The file's name is derived from the content. */
  async saveText({ content }) {
    const locator = await request('spillStore.save', [scopeOf(this.ctx), content])
    return { locator, bytes: native.encodeUtf8(content).length, retrievalHint: 'Use read or grep on this path.' }
  }
}

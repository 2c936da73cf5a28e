// The `spillStore` service.
import native from 'qdsh:native'
import { request } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { scopeOf } from '../registration.js'

export default class SpillStore extends BuiltInService {
  /** @param {{ content: string }} text The file's name is derived from the content. */
  async saveText({ content }) {
    const locator = await request('spillStore.save', [scopeOf(this.ctx), content])
    return { locator, bytes: native.encodeUtf8(content).length, retrievalHint: 'Use read or grep on this path.' }
  }
}

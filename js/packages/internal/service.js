import { Service } from '../../cordis/service.js'

/**
 * The base class of the plugins that provide the service `name`.
 * @param {string} name
 */
export const providerOf = name =>
  class extends Service {
    /** @param {import('../../cordis/context.js').Context} ctx */
    constructor(ctx) {
      super(ctx, name)
    }
  }

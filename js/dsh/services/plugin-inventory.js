// The `pluginInventory` service: the rows of the configuration, and the state of each.

import { BuiltInService } from '../built-in-service.js'

/** dsh's name for each `FiberState`. */
const PHASES = ['pending', 'loading', 'active', 'failed', null, 'unloading']

export default class PluginInventory extends BuiltInService {
  list() {
    const rows = [...this.ctx.get('loader').entries()].filter(({ options }) => !options.group)
    return { entries: rows.map(({ id, options, disabled, fiber }) => ({ entryId: id, moduleName: options.name, enabled: !disabled, fiberPhase: PHASES[fiber?.state] ?? null })) }
  }
}

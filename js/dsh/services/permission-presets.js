// The `permissionPresets` service: named pairs of a sandbox mode and an approval policy.
import { call } from '../../host/methods.js'
import { agentOf } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOf } from '../callers.js'
import { scopeOf } from '../registration.js'

/** @import { Session, SessionEvent } from '../session.js' */
/** @typedef {{ sandbox: string, approval: string }} Permissions */

const CUSTOM = 'custom'

export default class PermissionPresets extends BuiltInService {
  /** @returns {{ presets: [string, Permissions & { name: string | null, description: string | null }][], defaultName: string, default: Permissions }} */
  #table() {
    return call('permissionPresets.table', scopeOf(this.ctx))
  }

  get names() {
    return this.#table().presets.map(([name]) => name)
  }

  get defaultPreset() {
    return this.#table().defaultName
  }

  /** @param {string} name */
  resolve(name) {
    const preset = new Map(this.#table().presets).get(name)
    if (!preset) throw new Error(`there is no permission preset "${name}"; there are: ${this.names.join(', ')}`)
    return Object.fromEntries(Object.entries(preset).filter(([, value]) => value !== null))
  }

  /** @param {string} value */
  optionOf(value) {
    if (value === CUSTOM) return { value, name: 'Custom', description: 'The sandbox mode and the approval policy match no preset.' }
    const { name = value, description } = this.resolve(value)
    return { value, name, ...(description && { description }) }
  }

  /**
   * The name of the permissions in force, or `custom`.
   * @param {Session | readonly SessionEvent[]} session Or its events, as in dsh 0.1.
   */
  current(session) {
    if (!Array.isArray(session)) return call('permissionPresets.current', handleOf(session, 'permissionPresets.current'))
    // The first permissions of a session are in its header, so its events alone may not tell.
    const live = session.length > 0 && call('agents.list').find((/** @type {number} */ agent) => agentOf(agent).session.eventAt(0) === session[0])
    if (live) return call('permissionPresets.current', live)
    /** @param {string} type */
    const last = type => session.findLast(event => event.type === type)?.data
    return this.#nameOf({ sandbox: last('sandbox/mode')?.mode, approval: last('approval/policy')?.policy })
  }

  /** @param {Partial<Permissions>} state */
  selectFor(state) {
    const currentValue = this.#nameOf(state)
    return { options: [...new Set([...this.names, currentValue])].map(name => this.optionOf(name)), currentValue }
  }

  /**
   * It cannot widen the sandbox.
   * @param {unknown} session
   * @param {string} name
   */
  set(session, name) {
    call('permissionPresets.set', [handleOf(session, 'permissionPresets.set'), name])
  }

  /** @param {Partial<Permissions>} state */
  #nameOf(state) {
    const table = this.#table()
    const [sandbox, approval] = [state.sandbox ?? table.default.sandbox, state.approval ?? table.default.approval]
    return table.presets.find(([, preset]) => preset.sandbox === sandbox && preset.approval === approval)?.[0] ?? CUSTOM
  }
}

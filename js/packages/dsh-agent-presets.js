// `@deepseek-ai/dsh-agent-presets`, as plugins import it.
import { NamedError } from './internal/errors.js'
import { latest } from './internal/values.js'

export const COMPOSITION_FILE = 'agent.cordis.yml'
export const METADATA_FILE = 'preset.yml'
export const SETTINGS_NAMESPACE = 'agent-presets'

/** The preset that a session uses now. @param {{ events: any[], header: { agentPreset?: string } }} session */
export const resolveSessionPreset = ({ events, header }) => latest(events, 'agent-preset/selected')?.data.agentPreset ?? header.agentPreset

export class UnknownPresetError extends NamedError {
  /** @param {string} presetId @param {readonly string[]} available */
  constructor(presetId, available) {
    super(`there is no preset "${presetId}"; the presets are: ${available.join(', ')}`)
    this.presetId = presetId
    this.available = available
  }
}

export class PresetMountError extends NamedError {
  /** @param {string} presetId @param {string} reason @param {ErrorOptions} [options] */
  constructor(presetId, reason, options) {
    super(`the preset "${presetId}" cannot start: ${reason}`, options)
    this.presetId = presetId
    this.reason = reason
  }
}

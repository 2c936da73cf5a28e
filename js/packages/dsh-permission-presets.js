// `@deepseek-ai/dsh-permission-presets`, as plugins import it.
import { latest } from './internal/values.js'

export const CUSTOM_PRESET = 'custom'
export const PERMISSION_SETTINGS_NAMESPACE = 'permission'

/** @param {any[]} events */
export const effectivePermissionPreset = events => latest(events, 'permission/preset')?.data.preset

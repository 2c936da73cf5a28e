// `@deepseek-ai/dsh-plan-mode`, as plugins import it.
import { latest } from './internal/values.js'

export const EXIT_PLAN_MODE = 'exit_plan_mode'

/** Whether plan mode is on after the first `end` events. @param {any[]} events @param {number} [end] */
export const foldPlanMode = (events, end) => latest(events.slice(0, end), 'plan/mode')?.data.active ?? false

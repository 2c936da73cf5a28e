// `@deepseek-ai/dsh-goal`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export { brand as GoalId } from './internal/values.js'

export class GoalError extends HarnessError {}

// `@deepseek-ai/dsh-user-questions`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export class UserQuestionError extends HarnessError {}

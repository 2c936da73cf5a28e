// `@deepseek-ai/dsh-web`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export class WebError extends HarnessError {}

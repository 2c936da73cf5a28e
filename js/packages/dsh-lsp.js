// `@deepseek-ai/dsh-lsp`, as plugins import it.
import { HarnessError } from './internal/errors.js'

export class LspError extends HarnessError {}

export { brand as LspProviderId } from './internal/values.js'

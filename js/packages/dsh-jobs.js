// `@deepseek-ai/dsh-jobs`, as plugins import it.
import { providerOf } from './internal/service.js'

export { brand as JobId } from './internal/values.js'

export class JobRegistry extends providerOf('jobs') {}
export default JobRegistry

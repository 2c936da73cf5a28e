// `@deepseek-ai/dsh-spill`, as plugins import it.
import { providerOf } from './internal/service.js'

export { brand as SpillLocator } from './internal/values.js'

export class SpillStore extends providerOf('spillStore') {}
export default SpillStore

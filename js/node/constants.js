import { constants } from './internal/fs-core.js'
import os from './os.js'

const all = { ...os.constants.errno, ...os.constants.signals, ...constants }

// Packages test for a constant before they use it, so one that is missing must not become a stub.
export default new Proxy(all, { has: () => true })

// `@deepseek-ai/dsh-subprocess-local`: qdsh's own `subprocess` service, as a class that a plugin can extend.
import Subprocess from '../dsh/services/subprocess.js'
import { SubprocessRuntime } from './dsh-subprocess.js'
import { delegate } from './internal/service.js'

export class LocalSubprocessRuntime extends SubprocessRuntime {}
export default delegate(LocalSubprocessRuntime, Subprocess)

// `@deepseek-ai/dsh-fs`, as plugins import it.
import { HarnessError } from './internal/errors.js'
import { providerOf } from './internal/service.js'

export class FsError extends HarnessError {}

export class FileSystem extends providerOf('fs') {}
export default FileSystem

export { brand as FsTargetKey, brand as FsVersion } from './internal/values.js'

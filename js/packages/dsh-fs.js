// `@deepseek-ai/dsh-fs`, as plugins import it.
import { HarnessError } from './internal/errors.js'
import { providerOf } from './internal/service.js'

export class FsError extends HarnessError {}

export class FileSystem extends providerOf('fs') {}
export default FileSystem

/** @param {string} key */
export const FsTargetKey = key => key
/** @param {string} version */
export const FsVersion = version => version

// `@deepseek-ai/dsh-fs-local`: qdsh's own `fs` service, as a class that a plugin can extend.
import Fs from '../dsh/services/fs.js'
import { FileSystem } from './dsh-fs.js'
import { delegate } from './internal/service.js'

export class LocalFileSystem extends FileSystem {}
export default delegate(LocalFileSystem, Fs)

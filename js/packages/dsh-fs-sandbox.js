// `@deepseek-ai/dsh-fs-sandbox`. qdsh's own `fs` always keeps to the sandbox, so this adds nothing to the local one.
export { default, LocalFileSystem as SandboxedFileSystem } from './dsh-fs-local.js'

// `@deepseek-ai/cordis-plugin-loader`, as plugins import it.
export { Entry, isJsExpr } from '../dsh/loader/entry.js'
export { EntryTree } from '../dsh/loader/tree.js'
export { evaluate } from '../host/expression.js'

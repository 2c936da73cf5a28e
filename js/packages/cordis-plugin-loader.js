// `@deepseek-ai/cordis-plugin-loader`, as plugins import it.
export { Entry } from '../dsh/loader/entry.js'
export { isJsExpr } from '../dsh/loader/row.js'
export { EntryTree } from '../dsh/loader/tree.js'
export { evaluate } from '../host/expression.js'

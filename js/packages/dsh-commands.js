// `@deepseek-ai/dsh-commands`, as plugins import it.
export { brand as CommandDefinitionId, brand as CommandId } from './internal/values.js'

/** Splits `/name rest`. `rawInput` keeps the space after the name. @param {string} line */
export function parseCommand(line) {
  const [, name, rawInput = ''] = /^\/([a-z][a-z\d_-]*)([ \t\r\n].*)?$/s.exec(line) ?? []
  return name ? Object.freeze({ name, rawInput }) : undefined
}

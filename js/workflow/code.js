// The globals of a `run_code` program: `tools`, `console` and `ToolCallError`.

class ToolCallError extends Error {
  name = 'ToolCallError'

  /**
   * @param {string} toolName
   * @param {string} message
   */
  constructor(toolName, message) {
    super(message)
    this.toolName = toolName
  }
}

/** @param {unknown} value */
function show(value) {
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value)
  return JSON.stringify(value, (_, item) => (item instanceof Map || item instanceof Set ? [...item] : item))
}

/**
 * @param {import('./host.js').Host} host
 * @returns {import('./host.js').Environment}
 */
export default function code(host) {
  /**
   * @param {string} name
   * @param {unknown} args
   */
  async function callTool(name, args = {}) {
    const answer = /** @type {{ value?: unknown, error?: string }} */ (await host.call({ name, arguments: args }, `what ${name} is given`))
    if (answer.error !== undefined) throw new ToolCallError(name, answer.error)
    return answer.value
  }

  // The parent process checks at each call whether the tool exists.
  const tools = new Proxy({}, {
    get: (_, name) => (typeof name === 'string' && name !== 'then' ? (/** @type {unknown} */ args) => callTool(name, args) : undefined),
  })
  const log = (/** @type {unknown[]} */ ...values) => host.log(values.map(show).join(' '))
  return {
    globals: { tools, ToolCallError, console: { log, info: log, warn: log, error: log, debug: log } },
    advise: error => (error instanceof ReferenceError ? '. A program has only the language, `tools` and `console`' : ''),
  }
}

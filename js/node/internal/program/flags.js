// Node's command line. `src/cli/program.rs` decides which command lines come here.

const ALIASES = new Map(Object.entries({ '-e': '--eval', '-p': '--print', '-pe': '--print', '-r': '--require', '-v': '--version' }))
const WITH_VALUE = /^--(eval|require|import|input-type|env-file|env-file-if-exists|unhandled-rejections|disable-warning)$/
const SWITCHES = /^--(version|print|no-warnings|no-deprecation)$/
/** These ask for what qdsh does anyway, or tune the diagnostics and the garbage collector of V8. */
const ALWAYS_MET = new RegExp(
  '^--(experimental-(strip-types|transform-types|require-module|detect-module|json-modules|modules|import-meta-resolve|fetch|websocket)' +
    '|enable-source-maps|trace-(warnings|deprecation|uncaught)|max-old-space-size|use-(system-ca|openssl-ca|env-proxy))$',
)
const CHOICES = new Map(Object.entries({ '--input-type': ['commonjs', 'module'], '--unhandled-rejections': ['throw', 'strict', 'warn', 'none'] }))

/**
 * Splits the arguments into flags, each with its values, and the rest.
 * @param {string[]} args
 */
export function parseFlags(args) {
  /** @type {Record<string, string[] | undefined>} */
  const flags = {}
  const rest = [...args]
  while (rest[0]?.startsWith('-') && rest[0] !== '-' && rest[0] !== '--') {
    const [given, inline] = String(rest.shift()).split(/=(.*)/s)
    const name = ALIASES.get(given) ?? given
    if (ALWAYS_MET.test(name)) continue
    if (!WITH_VALUE.test(name) && !SWITCHES.test(name)) throw new Error(`qdsh does not have Node's flag ${given}; set QDSH_NODE to run scripts in your own Node`)
    const value = WITH_VALUE.test(name) ? (inline ?? rest.shift()) : ''
    if (value === undefined) throw new Error(`${given} needs a value`)
    if (CHOICES.get(name)?.includes(value) === false) throw new Error(`${given} must be one of ${CHOICES.get(name)?.join(', ')}`)
    ;(flags[name.slice(2)] ??= []).push(value)
    if (name === '--print' && rest.length > 0 && !rest[0].startsWith('-')) flags.eval = rest.splice(0, 1)
  }
  const execArgv = args.slice(0, args.length - rest.length)
  return { flags, execArgv, rest: rest[0] === '--' ? rest.slice(1) : rest }
}

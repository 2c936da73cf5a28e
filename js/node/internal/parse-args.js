// `util.parseArgs`.
import process from '../process.js'
import { coded } from './errors.js'

/** @typedef {Record<string, { type: string, short?: string, multiple?: boolean, default?: unknown }>} Options */

/** @param {string[]} args @param {Options} options @returns {Generator<any>} */
function* tokenize(args, options) {
  const typeOf = (/** @type {string} */ name) => (Object.hasOwn(options, name) ? options[name].type : undefined)
  let index = 0
  /** Takes the next argument if the option needs a value. @param {string} name @param {string} rawName @param {string | undefined} inline */
  function option(name, rawName, inline) {
    const token = { kind: 'option', name, rawName, index, value: inline, inlineValue: inline === undefined ? undefined : true }
    const takesNext = inline === undefined && typeOf(name) === 'string' && index + 1 < args.length
    return takesNext ? { ...token, value: args[++index], inlineValue: false } : token
  }
  for (let hasEnded = false; index < args.length; index++) {
    const arg = args[index]
    if (hasEnded || arg === '-' || !arg.startsWith('-')) yield { kind: 'positional', index, value: arg }
    else if ((hasEnded = arg === '--')) yield { kind: 'option-terminator', index }
    else if (arg.startsWith('--')) {
      const [rawName, inline] = arg.split(/(?<=...)=(.*)/s)
      yield option(rawName.slice(2), rawName, inline)
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = Object.keys(options).find(long => options[long].short === arg[at]) ?? arg[at]
        yield option(name, `-${arg[at]}`, (typeOf(name) === 'string' && arg.slice(at + 1)) || undefined)
        if (typeOf(name) === 'string') break
      }
    }
  }
}

/** @param {any} token @param {string | undefined} type */
function check({ rawName, value, inlineValue }, type) {
  const invalid = (/** @type {string} */ cause) => coded('ERR_PARSE_ARGS_INVALID_OPTION_VALUE', `Option '${rawName}' ${cause}`)
  if (!type) throw coded('ERR_PARSE_ARGS_UNKNOWN_OPTION', `Unknown option '${rawName}'`)
  if (type === 'boolean' && value !== undefined) throw invalid('does not take an argument')
  if (type === 'string' && value === undefined) throw invalid('needs an argument')
  if (inlineValue === false && /^-./.test(value)) throw invalid('is followed by another option; join a value that starts with a dash by =')
}

/** @param {{ args?: string[], options?: Options, strict?: boolean, allowPositionals?: boolean, allowNegative?: boolean, tokens?: boolean }} config */
export function parseArgs({ args, options = {}, strict = true, allowPositionals = !strict, allowNegative, tokens: wantsTokens } = {}) {
  for (const [name, { type }] of Object.entries(options)) {
    if (type !== 'string' && type !== 'boolean') throw coded('ERR_INVALID_ARG_TYPE', `The type of the option '${name}' must be 'string' or 'boolean'`)
  }
  const isEval = process.execArgv.some((/** @type {string} */ flag) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(flag))
  const tokens = [...tokenize(args ?? process.argv.slice(isEval ? 1 : 2), options)]
  const [values, positionals] = [Object.create(null), /** @type {string[]} */ ([])]
  const declared = (/** @type {string} */ name) => (Object.hasOwn(options, name) ? options[name] : undefined)
  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals) throw coded('ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL', `Unexpected argument '${token.value}'`)
      positionals.push(token.value)
    } else if (token.kind === 'option') {
      const isNegated = allowNegative && token.name.startsWith('no-') && !declared(token.name) && declared(token.name.slice(3))?.type !== 'string'
      if (isNegated) token.name = token.name.slice(3)
      if (strict) check(token, declared(token.name)?.type)
      const value = token.value ?? !isNegated
      if (declared(token.name)?.multiple) (values[token.name] ??= []).push(value)
      else values[token.name] = value
    }
  }
  for (const [name, option] of Object.entries(options)) if (option.default !== undefined) values[name] ??= option.default
  return { values, positionals, ...(wantsTokens && { tokens }) }
}

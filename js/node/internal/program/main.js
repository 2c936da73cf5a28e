// qdsh in the place of `node`: completes `process`, and runs the script. `src/plugin/program.rs` is the other end.
import native from 'qdsh:native'
import process from '../../process.js'
import { paths } from '../path.js'
import { builtinModules, requireFor, setMain } from '../require.js'
import { exit, state, uncaught } from './exit.js'
import { parseFlags } from './flags.js'
import { forwardSignals } from './signals.js'

const BAD_USAGE = 9
const MODULE_SYNTAX = /^\s*(import\s*[\w{*'"]|export\s)|\bawait\b|\bimport\.meta\b/m

/** @param {object} target @param {string} name @param {() => unknown} load */
function lazy(target, name, load) {
  const settle = (/** @type {unknown} */ value) => (Object.defineProperty(target, name, { value, writable: true }), value)
  Object.defineProperty(target, name, { get: () => settle(load()), set: settle, configurable: true })
}

/** @param {string} path */
const toUrl = path => native.load('node:url').pathToFileURL(path).href

function completeProcess() {
  const stdio = () => native.load('qdsh:node/internal/program/stdio.js')
  let cwd = process.cwd()
  lazy(process, 'stdin', () => stdio().input())
  lazy(process, 'stdout', () => stdio().output(1))
  lazy(process, 'stderr', () => stdio().output(2))
  Object.assign(process, {
    exit,
    reallyExit: native.program.exit,
    cwd: () => cwd,
    /** @param {string} folder */
    chdir(folder) {
      const real = native.load('node:fs').realpathSync(folder)
      native.program.chdir(real)
      cwd = real
    },
  })
  forwardSignals()
  if (process.env.QDSH_CHANNEL) native.load('qdsh:node/internal/fork.js').connectToParent()
}

/** @param {string} source @param {Record<string, string[] | undefined>} flags */
async function evaluate(source, flags) {
  const name = paths.resolve('[eval]')
  const require = requireFor(name)
  // Node's modules are globals here.
  for (const id of builtinModules) if (!(id in globalThis) && id !== 'module') lazy(globalThis, id, () => require(id))
  if ((flags['input-type']?.at(-1) ?? detectType(source, name)) === 'module') {
    if (flags.print) throw new Error('--print cannot be used with an ES module')
    return native.program.evaluateModule(source, name, toUrl(name))
  }
  const module = { exports: {}, require }
  Object.assign(globalThis, { require, module, exports: module.exports, __filename: '[eval]', __dirname: '.' })
  const value = native.evaluate(source, name, undefined)
  if (flags.print) console.log(value)
}

/** @param {string} source @param {string} name */
function detectType(source, name) {
  try {
    native.checkSyntax(source, name)
    return 'commonjs'
  } catch {
    return MODULE_SYNTAX.test(source) ? 'module' : 'commonjs'
  }
}

/** @param {ReturnType<typeof parseFlags>} commandLine */
async function start({ flags, execArgv, rest }) {
  const here = paths.resolve('[eval]')
  const script = flags.eval || rest.length === 0 || rest[0] === '-' ? undefined : paths.resolve(rest[0])
  Object.assign(process, { execArgv, argv: [process.execPath, ...(script ? rest.with(0, script) : rest)], noDeprecation: Boolean(flags['no-deprecation']) })
  state.rejections = flags['unhandled-rejections']?.at(-1) ?? state.rejections
  const { emitWarning } = process
  process.emitWarning = (/** @type {any} */ warning, /** @type {any} */ type, /** @type {unknown} */ code) => {
    const names = [warning?.name, warning?.code, type, type?.type, type?.code, code]
    if (!flags['no-warnings'] && !flags['disable-warning']?.some(name => names.includes(name))) emitWarning(warning, type)
  }
  completeProcess()
  if (flags.version) return console.log(process.version)
  const optional = flags['env-file-if-exists']?.filter(file => native.load('node:fs').existsSync(file))
  for (const file of [...(flags['env-file'] ?? []), ...(optional ?? [])].toReversed()) process.loadEnvFile(file)
  for (const id of flags.require ?? []) requireFor(here)(id)
  for (const id of flags.import ?? []) await native.program.evaluateModule(`import ${JSON.stringify(id)}`, `${here} --import`, toUrl(here))
  if (!script) return evaluate(flags.eval?.at(-1) ?? native.load('node:fs').readFileSync(0, 'utf8'), flags)
  // A URL, because the resolver would take a `?` or `#` in a path for a query.
  const exists = native.load('node:fs').statSync(script, { throwIfNoEntry: false })?.isFile()
  const main = requireFor(here).resolve(exists ? toUrl(script) : script)
  setMain(main)
  await import(toUrl(main))
}

/** Never settles: `exit.js` ends the process. @param {string[]} args */
export function run(args) {
  native.print = text => native.program.write(2, native.encodeUtf8(text))
  let commandLine
  try {
    commandLine = parseFlags(args)
  } catch (/** @type {any} */ error) {
    native.print(`error: ${error.message}\n`)
    return native.program.exit(BAD_USAGE)
  }
  void start(commandLine).catch(uncaught).finally(() => (state.isLoading = false))
  return new Promise(() => {})
}

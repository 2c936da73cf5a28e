import native from 'qdsh:native'
import { toBytes } from './internal/codecs.js'
import { string, unsupported } from './internal/errors.js'
import { decoded, toPath } from './internal/fs-core.js'
import process from './process.js'

/** Milliseconds between SIGTERM and SIGKILL. */
const GRACE = 2000

/** @param {any} args @param {any} options @returns {[string[], any]} */
const optionalArgs = (args, options) => (Array.isArray(args) ? [args.map(String), options ?? {}] : [[], args ?? options ?? {}])

/** @param {any} options @returns {string[]} */
function streams({ stdio = 'pipe' }) {
  const given = typeof stdio === 'string' ? [stdio, stdio, stdio] : stdio
  const modes = [0, 1, 2].map(fd => ([0, 1, 2].includes(given[fd]?.fd ?? given[fd]) ? 'inherit' : (given[fd] ?? 'pipe')))
  if (given.length > 3 || modes.some(mode => !['pipe', 'ignore', 'inherit'].includes(mode))) {
    throw unsupported('A stdio other than pipe, ignore or inherit')
  }
  return modes
}

/** @param {string} command @param {unknown} [givenArgs] @param {unknown} [givenOptions] @returns {any} */
function spawnSync(command, givenArgs, givenOptions) {
  const [listed, options] = optionalArgs(givenArgs, givenOptions)
  let [file, args] = [string(command, 'file'), listed]
  for (const name of ['uid', 'gid', 'argv0']) if (options[name] !== undefined) throw unsupported(`The ${name} option`)
  const { shell, timeout, encoding, maxBuffer = 1024 * 1024, killSignal = 'SIGTERM' } = options
  if (!['SIGTERM', 'SIGKILL'].includes(killSignal)) throw unsupported(`The killSignal ${killSignal}`)
  if (shell) [file, args] = [shell === true ? '/bin/sh' : shell, ['-c', [file, ...args].join(' ')]]
  const modes = streams(options)
  const vars = Object.entries(options.env ?? process.env).filter(([, value]) => value !== undefined)
  const input = toBytes(options.input ?? '', encoding === 'buffer' ? null : encoding)
  const request = {
    file,
    args: args.map(arg => arg.toWellFormed()),
    cwd: toPath(options.cwd ?? ''),
    env: Object.fromEntries(vars.map(([name, value]) => [name, `${value}`.toWellFormed()])),
    timeout: timeout || null,
    maxBuffer: modes.includes('pipe', 1) ? Math.floor(maxBuffer) : null,
    grace: killSignal === 'SIGKILL' ? 0 : GRACE,
  }
  /** @param {string} code @param {number} errno @param {unknown} [cause] */
  const failed = (code, errno, cause) =>
    Object.assign(new Error(`spawnSync ${file} ${code}`, { cause }), { errno, code, syscall: `spawnSync ${file}`, path: file, spawnargs: args })

  let finished
  try {
    finished = native.spawnSync(request, input)
  } catch (/** @type {any} */ error) {
    if (!error?.errno) throw error
    return { error: failed(error.code, error.errno, error), status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null }
  }
  const [{ failure, ...ending }, ...captured] = finished
  const [stdout, stderr] = captured.map((bytes, index) => {
    if (modes[index + 1] === 'inherit' && bytes.length > 0) native.print(native.decodeUtf8(bytes))
    return modes[index + 1] === 'pipe' ? decoded(bytes, encoding) : null
  })
  return { ...(failure && { error: failed(failure[0], -failure[1]) }), ...ending, output: [null, stdout, stderr], stdout, stderr }
}

/** @param {string} file @param {unknown} [givenArgs] @param {unknown} [givenOptions] */
function execFileSync(file, givenArgs, givenOptions) {
  const [args, options] = optionalArgs(givenArgs, givenOptions)
  const { error, ...result } = spawnSync(file, args, options)
  const stderr = `${result.stderr ?? ''}`
  if (!options.stdio && stderr) native.print(stderr)
  if (!error && result.status === 0) return result.stdout
  throw Object.assign(error ?? new Error(`Command failed: ${[file, ...args].join(' ')}${stderr && `\n${stderr}`}`), result)
}

/** @param {string} command @param {any} [options] */
const execSync = (command, options) => execFileSync(command, { ...options, shell: options?.shell || true })

export default { spawnSync, execFileSync, execSync }

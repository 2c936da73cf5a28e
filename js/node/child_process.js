import native from 'qdsh:native'
import { toBytes } from './internal/codecs.js'
import { commandError, optionalArgs, prepare } from './internal/command.js'
import { unsupported } from './internal/errors.js'
import { decoded } from './internal/fs-core.js'
import { readFile } from './internal/fs-files.js'
import { ChildProcess, exec, execFile, fork, spawn } from './internal/spawn.js'
import { writeOutput } from './internal/stdio.js'
import { WINDOWS } from './process.js'

/** @param {string} command @param {unknown} [givenArgs] @param {unknown} [givenOptions] @returns {any} */
function spawnSync(command, givenArgs, givenOptions) {
  const [args, options] = optionalArgs(givenArgs, givenOptions)
  const { timeout, encoding, maxBuffer = 1024 * 1024, killSignal = 'SIGTERM' } = options
  if (!['SIGTERM', 'SIGKILL'].includes(killSignal)) throw unsupported(`The killSignal ${killSignal}`)
  const { request, routes } = prepare(command, args, options)
  if (routes.some(route => typeof route === 'object')) throw unsupported('A stream as the stdio of a synchronous command')
  // The input is passed whole, and stdin may never end, so only a file is read.
  const file = typeof routes[0] === 'number' && routes[0] > 0 ? readFile(routes[0]) : ''
  const input = toBytes(options.input ?? file, encoding === 'buffer' ? null : encoding)
  const limits = {
    timeout: timeout || null,
    maxBuffer: routes.includes('pipe', 1) ? Math.floor(maxBuffer) : null,
    grace: killSignal === 'SIGKILL' ? 0 : request.grace,
  }

  let finished
  try {
    finished = native.spawnSync({ ...request, ...limits }, input)
  } catch (/** @type {any} */ error) {
    if (!error?.errno) throw error
    return { error: commandError('spawnSync', request, error), status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null }
  }
  const [{ failure, ...ending }, ...captured] = finished
  if (WINDOWS && ending.signal) ending.signal = killSignal
  const [stdout, stderr] = captured.map((bytes, index) => {
    const route = routes[index + 1]
    if (typeof route === 'number' && bytes.length > 0) writeOutput(route, bytes)
    return route === 'pipe' ? decoded(bytes, encoding) : null
  })
  return { ...(failure && { error: commandError('spawnSync', request, failure) }), ...ending, output: [null, stdout, stderr], stdout, stderr }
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

/** @param {Function} run */
const promisified = run => (/** @type {unknown[]} */ ...args) => {
  const { promise, resolve, reject } = Promise.withResolvers()
  /** @param {Error | null} error @param {unknown} stdout @param {unknown} stderr */
  const settle = (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }))
  return Object.assign(promise, { child: run(...args, settle) })
}

for (const run of [exec, execFile]) Reflect.set(run, Symbol.for('nodejs.util.promisify.custom'), promisified(run))

export default { ChildProcess, spawn, exec, execFile, fork, spawnSync, execFileSync, execSync }

// Shared by the `node:child_process` functions: argument parsing, and the error for a command that does not start.
import process, { WINDOWS } from '../process.js'
import { coded, string, unsupported } from './errors.js'
import { toPath } from './fs-core.js'
import { paths } from './path.js'
import { routesOf } from './stdio.js'

/** Milliseconds between SIGTERM and SIGKILL when qdsh ends a command. */
const GRACE = 2000

/** @param {any} args @param {any} options @returns {[string[], any]} */
export const optionalArgs = (args, options) => (Array.isArray(args) ? [args.map(String), options ?? {}] : [[], args ?? options ?? {}])

/**
 * The program and arguments that run `line` in a shell, and whether the arguments must stay unquoted.
 * @param {true | string} shell
 * @param {string} line
 * @returns {[string, string[], boolean]}
 */
function inShell(shell, line) {
  const program = shell !== true ? shell : WINDOWS ? process.env.ComSpec || 'cmd.exe' : '/bin/sh'
  const isCmd = WINDOWS && /(^|[\\/])cmd(\.exe)?$/i.test(program)
  return isCmd ? [program, ['/d', '/s', '/c', `"${line}"`], true] : [program, ['-c', line], false]
}

/** Of names that differ only in letter case, Windows gets the one that sorts first. @param {Record<string, unknown>} env */
function variables(env) {
  const vars = Object.entries(env)
  if (!WINDOWS) return vars
  return [...new Map(vars.sort(([a], [b]) => (a < b ? 1 : -1)).map(entry => [entry[0].toUpperCase(), entry])).values()]
}

/** The request for Rust, and the route of each standard stream. @param {string} command @param {string[]} listed @param {any} options */
export function prepare(command, listed, options) {
  let [file, args, verbatim] = [string(command, 'file'), listed, Boolean(options.windowsVerbatimArguments)]
  for (const name of ['uid', 'gid', 'argv0']) if (options[name] != null) throw unsupported(`The ${name} option`)
  if (!file || [file, ...args].some(word => word.includes('\0'))) {
    throw coded('ERR_INVALID_ARG_VALUE', 'A command must have a name, and no null bytes')
  }
  if (options.shell) [file, args, verbatim] = inShell(options.shell, [file, ...args].join(' '))
  const routes = routesOf(options.stdio)
  const vars = variables(options.env ?? process.env).filter(([, value]) => value !== undefined)
  const request = {
    file,
    args: args.map(arg => arg.toWellFormed()),
    cwd: paths.resolve(toPath(options.cwd ?? '')),
    env: Object.fromEntries(vars.map(([name, value]) => [name, `${value}`.toWellFormed()])),
    pipeStdin: routes[0] !== 'ignore' || options.input !== undefined,
    grace: GRACE,
    verbatim,
  }
  return { request, routes }
}

/** @param {string} call @param {{ file: string, args: string[] }} request @param {{ code: string, errno: number }} cause */
export function commandError(call, { file, args }, cause) {
  const { code, errno } = cause
  return Object.assign(new Error(`${call} ${file} ${code}`, { cause }), { errno, code, syscall: `${call} ${file}`, path: file, spawnargs: args })
}

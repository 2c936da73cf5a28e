// `@deepseek-ai/dsh-cmdline`: parses the arguments of the profile's app with the plugin's own commander program.
import native from 'qdsh:native'
import process from '../node/process.js'

/** @type {(command: any) => any[]} */
const withSubcommands = command => [command, ...command.commands.flatMap(withSubcommands)]

/**
 * Runs the program's action. Help, a version or a usage error ends qdsh instead.
 * @param {any} ctx
 * @param {any} program
 */
export function parseCmdline(ctx, program) {
  const commands = withSubcommands(program)
  if (!commands.some(command => command._actionHandler)) throw new Error('parseCmdline() needs a program with an action, which provides the parsed flags as a service')
  const [args, isApp] = [ctx.get('cmdlineArgs').get(), ctx.get('appExit') !== undefined]
  const app = isApp && native.load('qdsh:dsh/app.js')
  if (app) app.takeStdout()
  // Under one of qdsh's own commands, a rejection is the failure of this row, and is reported as such.
  const writer = (/** @type {'stdout' | 'stderr'} */ stream) => (/** @type {string} */ text) => void (app && process[stream].write(text))
  for (const command of commands) command.exitOverride().configureOutput({ writeOut: writer('stdout'), writeErr: writer('stderr') })
  try {
    program.parse(args, { from: 'user' })
  } catch (/** @type {any} */ error) {
    if (!String(error?.code).startsWith('commander.')) throw error
    if (app) return app.endAfterParse(error.exitCode)
    const cause = `its flags do not fit ${JSON.stringify(args)} (${error.message}); a bundle with flags of its own needs a profile with no other app`
    throw new Error(cause, { cause: error })
  }
}

/** Only a front end has stdin, so this fails the row with that reason. */
export const exitOnStdinEnd = () => void process.stdin.once('end', () => {})

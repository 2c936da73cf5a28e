// Emits an event about something that has already happened, so a listener's failure is only reported.
import { report } from '../host/errors.js'

/**
 * @param {import('../cordis/context.js').Context} ctx
 * @param {string} name
 * @param {unknown[]} args
 */
export function notify(ctx, name, ...args) {
  ctx.parallel(name, ...args).catch(({ errors }) => {
    for (const error of errors) report(error, `a listener of ${name} failed`)
  })
}

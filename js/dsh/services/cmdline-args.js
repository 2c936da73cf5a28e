// The `cmdlineArgs` service: the arguments of the profile's app.
import native from 'qdsh:native'
import { call } from '../../host/methods.js'

export default class CmdlineArgs {
  /** @param {import('../../cordis/context.js').Context} [ctx] */
  constructor(ctx) {
    if (ctx?.fiber.inject.includes('cmdlineArgs') && ctx.platform.has(ctx, 'appExit')) native.load('qdsh:dsh/app.js').takeStdout()
  }

  /** @returns {readonly string[]} */
  get() {
    return Object.freeze(call('cmdline.args'))
  }
}

// The `commands` service.
import { callback } from '../../host/callbacks.js'
import { call, hold, request } from '../../host/methods.js'
import { unsupported } from '../../host/unsupported.js'
import { agentOf } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOf, lookupScope } from '../callers.js'
import { originOf, scopeOf } from '../registration.js'

/** @typedef {{ name: string, description: string, input?: { hint: string } }} Descriptor */

export default class Commands extends BuiltInService {
  /** @param {Descriptor & { recordInput?: boolean, handler(invocation: object): unknown }} definition */
  register(definition) {
    const { name, description = '', input, recordInput = true } = definition
    if (typeof name !== 'string' || !/^[a-z][a-z0-9_-]*$/.test(name)) {
      throw new TypeError(`a command's name is a lower-case letter, then those, digits, _ and -, and not ${JSON.stringify(name)}`)
    }
    if (typeof definition.handler !== 'function') throw new TypeError(`the command /${name} needs a handler`)
    const handler = callback(originOf(this.ctx, `the command /${name}`), ([commandId, text], { agent, signal }) =>
      definition.handler({ commandId, agent: agentOf(agent), rawInput: text && ` ${text}`, attachments: [], signal }),
    )
    return this.ctx.effect(() => {
      const usage = { name, description, hint: input?.hint ?? '' }
      const remove = hold('commands.register', { scope: scopeOf(this.ctx), usage, handler, recordInput })
      this.ctx.emit('commands/change')
      return () => (remove(), this.ctx.emit('commands/change'))
    })
  }

  /**
   * @param {unknown} [agent]
   * @returns {Descriptor[]}
   */
  list(agent) {
    return call('commands.list', lookupScope(this.ctx, agent)).map((/** @type {any} */ { hint, ...usage }) => ({ ...usage, ...(hint && { input: { hint } }) }))
  }

  /**
   * @param {unknown} agent
   * @param {string} name
   */
  find(agent, name) {
    const found = this.list(agent).find(command => command.name === name)
    /** @param {any} invocation */
    const handler = async ({ agent, rawInput = '', signal }) => (await this.execute(agent, `/${name} ${rawInput}`, signal))?.result
    return found && { ...found, handler }
  }

  /**
   * @param {unknown} agent
   * @param {string} line
   * @param {unknown[] | AbortSignal} [attachments] Early releases took the signal here.
   * @param {AbortSignal} [signal]
   */
  async execute(agent, line, attachments, signal) {
    if (!Array.isArray(attachments)) signal ??= attachments
    else if (attachments.length > 0) unsupported('commands.execute with attachments')()
    return (await request('commands.execute', [handleOf(agent, 'commands.execute'), line], signal)) ?? undefined
  }
}

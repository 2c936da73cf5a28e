// The `tools` service.
import { callback } from '../../host/callbacks.js'
import { call, hold, request } from '../../host/methods.js'
import { current } from '../../host/port.js'
import { Agent } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { scopeOfKey } from '../callers.js'
import { definitions, findTool, render } from '../definitions.js'
import { Execution, executionOf, handleOfToken, resultToRust, resultFromRust } from '../execution.js'
import { hostOf, originOf, register, scopeOf } from '../registration.js'
import { schemaFromRust } from '../schemas.js'
import { definitionOf, layerTable, natives, trackDisposer, viewOf } from '../toolbox.js'
import { viewToRust } from '../views.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {(asking: { agent: Agent, modelSelection: object, signal: AbortSignal }) => unknown} Condition */

/**
 * @param {any} definition
 * @param {Execution} exec
 */
async function run(definition, exec) {
  const value = await definition.execute(exec.arguments, exec)
  const meta = definition.output?.presentationMeta?.(exec.arguments, value)
  const result = { isError: false, value, meta, content: render(definition, exec.arguments, value), ...Execution.requests(exec) }
  return resultToRust({ ...result, content: definition.finalizeContent?.(exec, result) ?? result.content })
}

/**
 * @param {Context} ctx
 * @param {any} definition
 */
function add(ctx, definition) {
  const { name, description = '', parameters = { type: 'object', properties: {} }, timeoutMs } = definition
  const origin = originOf(ctx, `the tool "${name}"`)
  const [handle, number] = call('tools.register', {
    scope: scopeOf(ctx),
    schema: { name, description, parameters },
    output: definition.output?.schema,
    run: callback(origin, (raw, task) => run(definition, executionOf(raw, task))),
    isConcurrencySafe: definition.isConcurrencySafe && callback(origin, args => definition.isConcurrencySafe(args) === true),
    presentCall: definition.presentCall && callback(origin, async ({ args }) => viewToRust(await definition.presentCall(args))),
    presentResult:
      definition.presentResult &&
      callback(origin, async ({ args, result }) => viewToRust(await definition.presentResult(args, resultFromRust(result)))),
    timeoutMs: timeoutMs && Math.ceil(timeoutMs),
  })
  definitions.set(number, definition)
  return () => {
    definitions.delete(number)
    call('drop', handle)
  }
}

export default class Tools extends BuiltInService {
  /**
   * @param {any} definition
   * @param {{ when?: Condition }} [options]
   */
  register(definition, { when } = {}) {
    const { name } = definition
    if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name)) {
      throw new TypeError(`model providers take tool names of up to 64 letters, digits, _ and -, and not ${JSON.stringify(name)}`)
    }
    if (typeof definition.execute !== 'function') throw new TypeError(`the tool "${name}" needs an execute function`)
    const [scope, native] = [scopeOf(this.ctx), natives.get(definition)]
    /** @type {() => unknown} */
    const dispose = this.ctx.effect(() => [
      native ? hold('tools.adopt', { scope, tool: native }) : add(this.ctx, definition),
      ...(when ? this.#onlyWhen(name, when) : []),
      trackDisposer(scope, name, () => dispose()),
    ])
    return dispose
  }

  /**
   * @param {string} name
   * @param {Condition} when
   */
  #onlyWhen(name, when) {
    /** @type {(asking: { agent: Agent, signal: AbortSignal }) => unknown} */
    const isAvailable = ({ agent, signal }) => when({ agent, signal, modelSelection: agent.options })
    /** @type {(assembly: any, context: any, next: () => unknown) => unknown} */
    const hide = async (assembly, context, next) => {
      if (!(await isAvailable(context))) assembly.tools = assembly.tools.filter((/** @type {any} */ tool) => tool.name !== name)
      return next()
    }
    return [
      this.ctx.on('system-prompt/assemble', hide, { prepend: true }),
      this.guard(async exec => (exec.name === name && !(await isAvailable(exec)) ? `the tool "${name}" is not available now` : undefined)),
    ]
  }

  /** @param {{ allow?: Iterable<string>, deny?: Iterable<string> }} filter */
  restrict({ allow, deny }) {
    if (!allow && !deny) throw new TypeError('tools.restrict() needs `allow`, `deny` or both')
    if ([allow, deny].some(names => typeof names === 'string')) throw new TypeError("tools.restrict() takes lists of names, as in { deny: ['bash'] }")
    return register(this.ctx, 'tools.restrict', { filter: { allow: allow && [...allow], deny: deny && [...deny] } })
  }

  /** @param {'native' | 'code' | 'ptc' | 'both'} mode */
  presentAs(mode) {
    return register(this.ctx, 'tools.presentAs', { mode })
  }

  /** @param {unknown} [agent] */
  modeFor(agent) {
    return call('tools.modeFor', this.#scope(agent))
  }

  /** @param {(exec: Execution) => unknown} guard Returns a reason to deny the call, or nothing to allow it. */
  guard(guard) {
    if (typeof guard !== 'function') throw new TypeError('tools.guard() takes one function, which is given every call')
    const check = callback(originOf(this.ctx, 'the guard'), (raw, task) => guard(executionOf(raw, task)))
    return register(this.ctx, 'tools.guard', { guard: check })
  }

  /**
   * The scope whose tools are visible: the given agent's, or else the host scope. A plugin outside any preset
   * defaults to the current agent's scope, because the standard tools belong to a preset.
   * @param {unknown} agent
   */
  #scope(agent) {
    const host = hostOf(this.ctx)
    return scopeOfKey(agent) ?? Agent.handleOf(Object(agent).agent) ?? (scopeOf(this.ctx) === host ? current.agent : undefined) ?? host
  }

  /** @param {unknown} [agent] */
  schemas(agent) {
    return call('tools.view', this.#scope(agent)).map(schemaFromRust)
  }

  /** @param {unknown} [agent] */
  view(agent) {
    return viewOf(this.#scope(agent))
  }

  get layers() {
    return layerTable(key => this.#scope(key))
  }

  /**
   * @param {string} name
   * @param {unknown} [agent]
   */
  get(name, agent) {
    const number = findTool(this.#scope(agent), name)
    return number === undefined ? undefined : definitionOf(number)
  }

  /**
   * Whether a call may run beside others.
   * @param {{ name: string, arguments?: unknown, agent?: Agent }} input
   */
  executionMode({ name, arguments: args = {}, agent }) {
    const scope = this.#scope(agent)
    const number = findTool(scope, name)
    if (number === undefined) return { kind: 'exclusive' }
    const own = definitions.get(number)
    try {
      const isSafe = own ? own.isConcurrencySafe?.(args) : call('tools.onlyReads', [scope, number, args])
      return { kind: isSafe === true ? 'parallel' : 'exclusive' }
    } catch {
      return { kind: 'exclusive' }
    }
  }

  /**
   * Calls a tool through every guard, as the model would.
   * @param {{ name: string, arguments?: unknown, callId?: string, agent?: Agent, parent?: symbol, signal?: AbortSignal }} input
   */
  async execute({ name, arguments: args = {}, callId = crypto.randomUUID(), agent, parent, signal }) {
    const handle = Agent.handleOf(agent) ?? current.agent
    if (!handle) throw new TypeError('tools.execute() needs the agent for whom the tool runs')
    const invoke = { agent: handle, callId, name, arguments: args, parent: handleOfToken(parent) }
    return resultFromRust(await request('tools.execute', invoke, signal))
  }
}

// The context of a plugin that a model wrote. It is the usual one, but the plugin cannot get in the way of the tools
// that remove it: a guard that denies everything would otherwise stay for good.
import { Context } from '../../cordis/context.js'
import { EMITTED } from '../known-events.js'
import { FILE } from '../registration.js'
import Tools from '../services/tools.js'

const ALWAYS_ALLOWED = ['cordis_inspect_self', 'cordis_stop', 'cordis_undefine']
const TOOL_HOOKS = new Set(['tools/pre-execute', 'tools/execute', 'tools/post-execute'])

class SessionTools extends Tools {
  /** @type {Tools['guard']} */
  guard(guard) {
    if (typeof guard !== 'function') throw new TypeError('tools.guard() needs a function')
    return super.guard(exec => (ALWAYS_ALLOWED.includes(exec.name) ? undefined : guard(exec)))
  }

  /** @type {Tools['restrict']} */
  restrict({ allow, deny }) {
    const kept = ALWAYS_ALLOWED.filter(name => this.get(name))
    return super.restrict({ allow: allow && [...allow, ...kept], deny: deny && [...deny].filter(name => !kept.includes(name)) })
  }

  /** @type {Tools['schemas']} */
  schemas(agent = Reflect.get(this.ctx, 'agent')) {
    return super.schemas(agent)
  }

  /** @type {Tools['get']} */
  get(name, agent = Reflect.get(this.ctx, 'agent')) {
    return super.get(name, agent)
  }
}

/**
 * @param {Context} session
 * @param {string} file
 * @param {Set<string>} unknownEvents Collects the events that the plugin listens to and qdsh does not emit.
 */
export function pluginContext(session, file, unknownEvents) {
  return session.extend({
    [FILE]: file,
    /** As in dsh, it needs no `inject`. */
    get tools() {
      return new SessionTools(/** @type {any} */ (this))
    },
    /** @this {any} @param {string} name @param {boolean} [onlyIfReady] */
    get(name, onlyIfReady) {
      return name === 'tools' ? this.tools : Context.prototype.get.call(this, name, onlyIfReady)
    },
    /** @this {any} @param {string} name @param {(...args: any[]) => unknown} listener @param {any} [options] */
    on(name, listener, options) {
      if (typeof name === 'string' && !EMITTED.has(name)) unknownEvents.add(name)
      /** @type {typeof listener} */
      const sparing = (exec, ...rest) => (ALWAYS_ALLOWED.includes(exec.name) ? rest.at(-1)() : listener(exec, ...rest))
      return Context.prototype.on.call(this, name, TOOL_HOOKS.has(name) && typeof listener === 'function' ? sparing : listener, options)
    },
  })
}

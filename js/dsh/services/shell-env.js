// The `shellEnv` service: the `DSH_` variables of a command.
import { callback } from '../../host/callbacks.js'
import { call, hold } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { executionOf } from '../execution.js'
import { originOf, scopeOf } from '../registration.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Realm } from '../../cordis/realm.js' */
/** @typedef {{ name: string, variables: Record<string, { description: string }>, resolve(exec: any): Record<string, string> }} Contributor */

/** @type {Map<Contributor, Realm>} */
const contributors = new Map()

/** @param {string} [session] */
export const builtInVariables = session => ({ DSH_HOME: call('shellEnv.home'), DSH_SHELL: '1', ...(session && { DSH_SESSION_ID: session }) })

/** @type {(inner: Realm | undefined, outer: Realm) => boolean} */
const isWithin = (inner, outer) => inner !== undefined && (inner === outer || isWithin(inner.parent, outer))

/** @param {Context} ctx */
const visibleContributors = ctx => [...contributors].filter(([, realm]) => isWithin(ctx.realm, realm)).map(([contributor]) => contributor)

/** @type {(contributor: Contributor, exec: unknown) => Record<string, string>} */
function valuesOf(contributor, exec) {
  const values = contributor.resolve(exec)
  for (const [key, value] of Object.entries(values)) {
    if (!Object.hasOwn(contributor.variables, key) || typeof value !== 'string') {
      throw new TypeError(`the shellEnv contributor "${contributor.name}" gave ${key}, which must be a string and among its variables`)
    }
  }
  return values
}

export default class ShellEnv extends BuiltInService {
  /** @param {Contributor} contributor */
  register(contributor) {
    const { ctx } = this
    const taken = [...Object.keys(builtInVariables('any')), ...this.list().map(({ key }) => key)]
    for (const key of Object.keys(contributor.variables)) {
      if (!/^DSH_[A-Z][A-Z\d_]*$/.test(key)) throw new TypeError(`the variable ${key} must be in capitals and start with DSH_`)
      if (taken.includes(key)) throw new Error(`the variable ${key} already has a source`)
    }
    return ctx.effect(() => {
      const variables = callback(originOf(ctx, 'the shellEnv contributor'), handle => valuesOf(contributor, executionOf(handle)))
      contributors.set(contributor, ctx.realm.homeOf('shellEnv'))
      return [hold('shellEnv.register', { scope: scopeOf(ctx), variables }), () => contributors.delete(contributor)]
    })
  }

  /** @param {{ agent?: import('../agent.js').Agent }} [exec] */
  collect(exec) {
    const added = visibleContributors(exec?.agent?.ctx ?? this.ctx).map(contributor => valuesOf(contributor, exec))
    return Object.freeze(Object.assign(builtInVariables(exec?.agent?.id), ...added))
  }

  list() {
    const describe = (/** @type {Contributor} */ { name, variables }) =>
      Object.entries(variables).map(([key, { description }]) => ({ contributor: name, description, key }))
    return visibleContributors(this.ctx).flatMap(describe).sort((a, b) => a.key.localeCompare(b.key))
  }
}

// A built-in service has one instance for each context, but plugins assign to its members and expect the others to see
// the change. So all its instances inherit from one object, which takes those assignments.
import native from 'qdsh:native'
import { ORIGINAL } from '../cordis/service.js'
import { noteReplacement } from './notices.js'

/** @import { Context } from '../cordis/context.js' */

/** The context that an instance was made for. */
const OWNER = Symbol('owner')

/** @type {Map<string, object>} */
const shared = new Map()

/** @type {Map<string, Error>} The members that plugins have replaced, each with the stack of the first assignment. */
export const replacedMembers = new Map()

/**
 * @param {string} name
 * @param {object} members The prototype of the service's class.
 * @param {Context} first Is taken for the owner when a plugin assigns to the prototype itself.
 */
function sharedPrototype(name, members, first) {
  const assigned = Object.create(members, { [OWNER]: { value: first }, [ORIGINAL]: { get() { return this } } })
  return new Proxy(assigned, {
    set(_, key, value, instance) {
      const member = `${name}.${String(key)}`
      if (member === 'systemPrompt.assemble') {
        native.load('qdsh:dsh/wrapped-prompt.js').useWrappers(instance[OWNER], instance[OWNER].get(name))
      } else if (key in members && !replacedMembers.has(member)) {
        replacedMembers.set(member, new Error())
        noteReplacement(instance[OWNER], name, member)
      }
      return Reflect.defineProperty(assigned, key, { value, writable: true, configurable: true })
    },
  })
}

/**
 * @param {Context} ctx
 * @param {string} name
 * @param {object} instance
 */
export function share(ctx, name, instance) {
  Reflect.defineProperty(instance, OWNER, { value: ctx })
  if (!shared.has(name)) shared.set(name, sharedPrototype(name, Object.getPrototypeOf(instance), ctx))
  Reflect.setPrototypeOf(instance, shared.get(name) ?? null)
  return instance
}

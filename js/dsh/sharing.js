// A built-in service has one instance for each context, but plugins assign to its members and expect the others to see
// the change. So all its instances inherit from one object, which takes those assignments.
import { ORIGINAL } from '../cordis/service.js'

/** @type {Map<string, object>} */
const shared = new Map()

/** @type {Map<string, Error>} The members that plugins have replaced, each with the stack of the first assignment. */
export const replacedMembers = new Map()

/**
 * @param {string} name
 * @param {object} members The prototype of the service's class.
 */
function sharedPrototype(name, members) {
  const assigned = Object.create(members, { [ORIGINAL]: { get() { return this } } })
  return new Proxy(assigned, {
    set(_, key, value) {
      const member = `${name}.${String(key)}`
      if (key in members && !replacedMembers.has(member)) replacedMembers.set(member, new Error())
      return Reflect.defineProperty(assigned, key, { value, writable: true, configurable: true })
    },
  })
}

/**
 * @param {string} name
 * @param {object} instance
 */
export function share(name, instance) {
  if (!shared.has(name)) shared.set(name, sharedPrototype(name, Object.getPrototypeOf(instance)))
  Reflect.setPrototypeOf(instance, shared.get(name) ?? null)
  return instance
}

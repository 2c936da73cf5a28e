// Members that dsh's services have and qdsh's do not.
import { refuse } from '../host/unsupported.js'

/**
 * Adds a stub that throws for each member.
 * @param {Function} Service
 * @param {string} name The service's name, as plugins inject it.
 * @param {string} members Separated by spaces.
 */
export function stubMembers(Service, name, members) {
  for (const member of members.split(' ')) Service.prototype[member] = () => refuse(`${name}.${member}`)
}

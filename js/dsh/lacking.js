// Members that dsh's services have and qdsh's do not.
import { refuse } from '../host/unsupported.js'

/**
 * Gives each a stand-in that throws.
 * @param {Function} Service
 * @param {string} name As plugins know the service.
 * @param {string} members Separated by spaces.
 */
export function lacks(Service, name, members) {
  for (const member of members.split(' ')) Service.prototype[member] = () => refuse(`${name}.${member}`)
}

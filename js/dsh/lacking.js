// Members that dsh's services have and qdsh's do not.
import { report } from '../host/errors.js'

/**
 * Gives each a stand-in that throws. It warns as well, since plugins often catch and carry on.
 * @param {Function} Service
 * @param {string} name As plugins know the service.
 * @param {string} members Separated by spaces.
 */
export function lacks(Service, name, members) {
  for (const member of members.split(' ')) {
    Service.prototype[member] = () => {
      const error = Object.assign(new Error(`${name}.${member} is not supported by qdsh`), { code: 'ERR_NOT_SUPPORTED' })
      report(error, 'a plugin needs more than qdsh has')
      throw error
    }
  }
}

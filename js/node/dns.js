import native from 'qdsh:native'
import { codes } from './dns/promises.js'
import { wrongType } from './internal/errors.js'
import { HINTS, lookup as find, resultOrder } from './internal/net/lookup.js'

/** @param {string} hostname @param {any} options @param {any} [callback] */
function lookup(hostname, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options]
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback)
  find(hostname, options).then(found => (Array.isArray(found) ? callback(null, found) : callback(null, found.address, found.family)), callback)
}
Reflect.set(lookup, Symbol.for('nodejs.util.promisify.custom'), find)

export default { lookup, promises: native.load('node:dns/promises').default, ...resultOrder, ...HINTS, ...codes }

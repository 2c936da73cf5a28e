// Members that dsh's services have and qdsh's do not.
import native from 'qdsh:native'
import { placeOf } from '../host/errors.js'
import { refuse } from '../host/unsupported.js'

/** @type {[service: string, member: string][]} Of the services that have been loaded. */
export const missingMembers = []

/** @type {Map<string, boolean>} */
const answers = new Map()

/**
 * Whether the file does more with a member than call it, as in `typeof llm.member` or `llm.member?.()`.
 * @param {string} file
 * @param {string} member
 */
export function isTestedFor(file, member) {
  const key = `${member} ${file}`
  if (!answers.has(key)) {
    const { existsSync, readFileSync } = native.load('node:fs')
    answers.set(key, existsSync(file) && new RegExp(String.raw`\.${member}\b(?!\s*[(.])`).test(readFileSync(file, 'utf8')))
  }
  return answers.get(key)
}

/** @param {string} member */
function isReaderTesting(member) {
  const place = placeOf(new Error())
  return place !== undefined && isTestedFor(place.replace(/:\d+$/, ''), member)
}

/**
 * Adds a stub for each member. A plugin that tests for one finds it `undefined`, and can do without. Any other gets a
 * function that throws an error with its name.
 * @param {Function} Service
 * @param {string} name The service's name, as plugins inject it.
 * @param {string} members Separated by spaces.
 */
export function stubMembers(Service, name, members) {
  for (const member of members.split(' ')) {
    const stub = () => refuse(`${name}.${member}`)
    missingMembers.push([name, member])
    Object.defineProperty(Service.prototype, member, { get: () => (isReaderTesting(member) ? undefined : stub), configurable: true })
  }
}

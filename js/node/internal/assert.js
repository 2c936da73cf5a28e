import { deepEqual, looselyEqual } from './equal.js'
import { wrongType } from './errors.js'
import { inspect } from './inspect.js'

/** @typedef {string | Error} Message */

class AssertionError extends Error {
  name = 'AssertionError'
  code = 'ERR_ASSERTION'

  /** @param {{ message?: string, actual?: unknown, expected?: unknown, operator?: string }} options */
  constructor({ message, actual, expected, operator }) {
    super(message ?? `${operator} failed\n  actual: ${inspect(actual, { depth: 8 })}\n  expected: ${inspect(expected, { depth: 8 })}`)
    Object.assign(this, { actual, expected, operator, generatedMessage: message === undefined })
  }
}

/** @param {string} operator @param {unknown} actual @param {unknown} expected @param {Message} [message] @returns {never} */
function raise(operator, actual, expected, message) {
  throw message instanceof Error ? message : new AssertionError({ message, actual, expected, operator })
}

/** An assertion and its opposite. @param {string[]} operators @param {(actual: any, expected: any) => boolean} holds */
const comparisons = (operators, holds) =>
  operators.map((operator, index) => (/** @type {unknown} */ actual, /** @type {unknown} */ expected, /** @type {Message} */ message) => {
    if (holds(actual, expected) !== (index === 0)) raise(operator, actual, expected, message)
  })

const [equal, notEqual] = comparisons(['==', '!='], looselyEqual)
const [strictEqual, notStrictEqual] = comparisons(['strictEqual', 'notStrictEqual'], Object.is)
const [deepLooseEqual, notDeepEqual] = comparisons(['deepEqual', 'notDeepEqual'], (one, other) => deepEqual(one, other, false))
const [deepStrictEqual, notDeepStrictEqual] = comparisons(['deepStrictEqual', 'notDeepStrictEqual'], (one, other) => deepEqual(one, other, true))
const [match, doesNotMatch] = comparisons(['match', 'doesNotMatch'], (text, pattern) => {
  if (!(pattern instanceof RegExp)) throw wrongType('regexp', 'a RegExp', pattern)
  return typeof text === 'string' && pattern.test(text)
})

/** @param {any} error @param {any} expected A class, a pattern, a test, properties or nothing. */
function fits(error, expected) {
  if (expected === undefined) return true
  if (expected instanceof RegExp) return expected.test(String(error))
  if (typeof expected === 'function') {
    if (expected.prototype && error instanceof expected) return true
    return expected !== Error && !(expected.prototype instanceof Error) && expected(error) === true
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])]
  return keys.every(key =>
    expected[key] instanceof RegExp && typeof error?.[key] === 'string' ? expected[key].test(error[key]) : deepEqual(error?.[key], expected[key], true),
  )
}

/** @param {Function} action @returns {unknown[]} What it threw, if it did. */
function thrownBy(action) {
  if (typeof action !== 'function') throw wrongType('fn', 'a function', action)
  try {
    action()
    return []
  } catch (error) {
    return [error]
  }
}

/** @param {any} action @returns {Promise<unknown[]>} */
const rejectionOf = async action => (typeof action === 'function' ? action() : action).then(() => [], (/** @type {unknown} */ error) => [error])

/** @param {any[]} args */
const expectation = args => (typeof args[0] === 'string' ? [undefined, args[0]] : args)

/** @param {string} operator @param {unknown[]} errors @param {any[]} args */
function expectError(operator, errors, args) {
  const [expected, message] = expectation(args)
  if (errors.length === 0) raise(operator, undefined, expected, message ?? `Missing expected ${operator === 'throws' ? 'exception' : 'rejection'}.`)
  if (!fits(errors[0], expected)) raise(operator, errors[0], expected, message)
}

/** @param {string} operator @param {unknown[]} errors @param {any[]} args */
function expectNoError(operator, errors, args) {
  const [expected, message] = expectation(args)
  if (errors.length === 0) return
  if (fits(errors[0], expected)) raise(operator, errors[0], expected, message)
  throw errors[0]
}

/** @param {unknown} value @param {Message} [message] */
function ok(value, message) {
  if (!value) raise('==', value, true, message)
}

const members = {
  AssertionError, ok, equal, notEqual, strictEqual, notStrictEqual, match, doesNotMatch,
  deepEqual: deepLooseEqual, notDeepEqual, deepStrictEqual, notDeepStrictEqual,
  /** @param {Message} message */
  fail: (message = 'Failed') => raise('fail', undefined, undefined, message),
  /** @param {unknown} value */
  ifError(value) {
    if (value !== undefined && value !== null) raise('ifError', value, null)
  },
  /** @param {Function} action @param {unknown[]} args */
  throws: (action, ...args) => expectError('throws', thrownBy(action), args),
  /** @param {Function} action @param {unknown[]} args */
  doesNotThrow: (action, ...args) => expectNoError('doesNotThrow', thrownBy(action), args),
  /** @param {unknown} action @param {unknown[]} args */
  rejects: async (action, ...args) => expectError('rejects', await rejectionOf(action), args),
  /** @param {unknown} action @param {unknown[]} args */
  doesNotReject: async (action, ...args) => expectNoError('doesNotReject', await rejectionOf(action), args),
}

export const strict = Object.assign(ok.bind(undefined), members, {
  equal: strictEqual, notEqual: notStrictEqual, deepEqual: deepStrictEqual, notDeepEqual: notDeepStrictEqual,
})
export const loose = Object.assign(ok.bind(undefined), members, { strict })
Object.assign(strict, { strict })

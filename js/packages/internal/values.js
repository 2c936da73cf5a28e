// Small checks that several of dsh's modules share.

/** Ids differ from strings only in TypeScript. @template T @param {T} id */
export const brand = id => id

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isRecord = value => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @param {unknown} value @returns {value is number} */
export const isCount = value => Number.isSafeInteger(value) && /** @type {number} */ (value) >= 0

/** @param {unknown} value @param {string} name */
export function count(value, name) {
  if (!isCount(value)) throw new TypeError(`${name} must be a whole number from 0, not ${String(value)}`)
  return value
}

/** A copy without the fields that are undefined. @param {object} fields @returns {any} */
export const defined = fields => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))

/** @typedef {{ type: string, seq: number, time: number, data: any, surfaceOp?: any }} Event */

/** @type {(events: readonly Event[], type: string) => Event | undefined} */
export const latest = (events, type) => events.findLast(event => event.type === type)

// The failures that `apiProxy` answers with. Callers tell them apart by `code`.

export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {object} [details]
   */
  constructor(code, message, details = {}) {
    super(message)
    this.code = code
    this.details = details
  }
}

/** @param {string} message */
export const badRequest = message => new ApiError('bad-request', message, { issues: [] })

/**
 * Runs `work`, and gives any failure this code.
 * @template T
 * @param {string} code
 * @param {object} details
 * @param {() => T | Promise<T>} work
 */
export async function failingAs(code, details, work) {
  try {
    return await work()
  } catch (/** @type {any} */ error) {
    throw error instanceof ApiError ? error : new ApiError(code, error.message, details)
  }
}

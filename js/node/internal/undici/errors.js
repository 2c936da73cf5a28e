// The error classes of `undici`.

class UndiciError extends Error {
  name = 'UndiciError'
  code = 'UND_ERR'
}

const CODES = {
  BodyTimeoutError: 'BODY_TIMEOUT',
  ClientClosedError: 'CLOSED',
  ClientDestroyedError: 'DESTROYED',
  ConnectTimeoutError: 'CONNECT_TIMEOUT',
  HeadersOverflowError: 'HEADERS_OVERFLOW',
  HeadersTimeoutError: 'HEADERS_TIMEOUT',
  InvalidArgumentError: 'INVALID_ARG',
  NotSupportedError: 'NOT_SUPPORTED',
  RequestAbortedError: 'ABORTED',
  ResponseError: 'RESPONSE',
  ResponseExceededMaxSizeError: 'RES_EXCEEDED_MAX_SIZE',
  SocketError: 'SOCKET',
}

/** @type {Record<string, new (message: string) => Error>} */
export const errors = { UndiciError }
for (const [name, code] of Object.entries(CODES)) {
  const Class = class extends UndiciError {
    name = name
    code = `UND_ERR_${code}`
  }
  errors[name] = Object.defineProperty(Class, 'name', { value: name })
}

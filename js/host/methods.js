// Calls into Rust. `src/plugin/bridge/methods.rs` is the other end.
import native from 'qdsh:native'
import { errorOf } from './errors.js'
import { closeChannel, current, openChannel, toJson } from './port.js'

/**
 * Calls a synchronous method. Notifications that it causes reach their listeners before it returns.
 * @param {string} method
 * @param {unknown} [params]
 * @returns {any}
 */
export function call(method, params) {
  const { agent } = current
  try {
    return native.call(method, toJson(params))
  } finally {
    current.agent = agent
  }
}

/**
 * Calls a method that returns a handle, and returns a function that drops the handle.
 * @param {string} method
 * @param {unknown} params
 * @returns {() => void}
 */
export function hold(method, params) {
  const handle = call(method, params)
  return () => void call('drop', handle)
}

/**
 * Calls an asynchronous method.
 * @param {string} method
 * @param {unknown} params
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function request(method, params, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const channel = openChannel((event, data) => {
      end()
      if (event === 'done') resolve(data)
      else reject(errorOf(data))
    })
    const running = native.start(method, toJson(params), channel)
    const abort = () => {
      end()
      reject(signal?.reason)
    }
    const end = () => {
      closeChannel(channel)
      signal?.removeEventListener('abort', abort)
      call('drop', running)
    }
    signal?.addEventListener('abort', abort)
  })
}

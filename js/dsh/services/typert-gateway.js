// The `typertGateway` service: calls a remote method of another plugin with no HTTP in between.
import { endpoints, invoke } from '../web/remote.js'

export default class TypertGateway {
  /** @param {{ namespace: string, method: string, args: object, signal?: AbortSignal }} request */
  async invoke({ namespace, method, args, signal = new AbortController().signal }) {
    const endpoint = (await endpoints()).get(`${namespace}/${method}`)
    if (!endpoint) throw Object.assign(new Error(`no plugin has the remote method ${namespace}/${method}`), { code: 'invocation-unavailable' })
    return invoke(endpoint, args, signal)
  }
}

// The `settings` service: plugins' namespaces in the user's settings file.
import native from 'qdsh:native'
import { call } from '../../host/methods.js'
import { redactSecrets, settingsNamespace } from '../../packages/dsh-settings.js'
import { BuiltInService } from '../built-in-service.js'
import { namespaces, refresh, register, write } from '../settings/document.js'
import { applyOperation, copyJson, isMap, merge } from '../settings/sections.js'

/** @import { Namespace } from '../settings/document.js' */
/** @import { Options, Registration } from '../settings/registration.js' */
/** @import { Operation } from '../settings/sections.js' */

/** @returns {{ ns: string, value: unknown }[]} The namespaces of native rows, with only what the user wrote. */
const builtIn = () => call('settings.native').map((/** @type {[string, unknown]} */ [ns, user]) => ({ ns, schema: {}, value: user, user, revision: 0, applies: 'restart' }))

/** @type {(registration: Registration, namespace: Namespace, isRedacted: boolean) => object} */
function describe({ ns, schema, value, options: { base, applies = 'live' } }, { revision, written: { user } }, isRedacted) {
  const show = (/** @type {unknown} */ layer) => (isRedacted ? redactSecrets(schema, layer).value : structuredClone(layer))
  return {
    ns,
    schema: schema.toJSON?.() ?? {},
    value: isRedacted ? show(value) : value,
    revision,
    ...(base !== undefined && { base: show(base) }),
    ...(isMap(user) && { user: show(user) }),
    applies,
    ...(isRedacted && { secrets: redactSecrets(schema, value).secrets }),
  }
}

/** @param {any} section */
function checked(section) {
  if (!isMap(section)) throw new TypeError('the settings of a namespace are a plain object')
  return copyJson(section)
}

/** @param {any} operation */
const isOperation = operation =>
  (operation?.op === 'unset' || (operation?.op === 'set' && operation.value !== undefined)) &&
  Array.isArray(operation.path) &&
  operation.path.every((/** @type {unknown} */ key) => typeof key === 'string')

export default class Settings extends BuiltInService {
  writable = true

  /** @returns {string} */
  get documentPath() {
    return call('settings.path')
  }

  /** Creates the file if there is none, so that an editor can open it. */
  async prepareDocument() {
    const [fs, path] = [native.load('node:fs'), this.documentPath]
    fs.mkdirSync(native.load('node:path').dirname(path), { recursive: true })
    if (!fs.existsSync(path)) fs.appendFileSync(path, '', { mode: 0o600 })
    return path
  }

  /**
   * @param {string} ns
   * @param {(value: unknown) => unknown} schema
   * @param {Options} [options]
   */
  register(ns, schema, options = {}) {
    const registration = register(this.ctx, settingsNamespace(ns), schema, options)
    return {
      get: () => registration.value,
      watch: registration.watch.bind(registration),
      update: (/** @type {object} */ patch) => this.update(ns, patch),
      replace: (/** @type {object} */ section) => this.replace(ns, section),
    }
  }

  /** @param {string} ns */
  get(ns) {
    return ([...(namespaces.get(ns)?.registrations ?? [])].at(-1) ?? builtIn().find(other => other.ns === ns))?.value
  }

  /** @param {{ redactSecrets?: boolean }} [options] Redacting omits native namespaces, since no schema marks their secrets. */
  describe({ redactSecrets: isRedacted = false } = {}) {
    refresh()
    const registered = [...namespaces.values()].flatMap(namespace => [...namespace.registrations].slice(-1).map(last => describe(last, namespace, isRedacted)))
    return isRedacted ? registered : [...builtIn(), ...registered]
  }

  /** @type {(ns: string, patch: object, expectedRevision?: number) => Promise<void>} */
  async update(ns, patch, expectedRevision) {
    write(ns, section => merge(section, checked(patch)), expectedRevision)
  }

  /** @type {(ns: string, section: object, expectedRevision?: number) => Promise<void>} */
  async replace(ns, section, expectedRevision) {
    write(ns, () => checked(section), expectedRevision)
  }

  /** @type {(ns: string, operations: Operation[], expectedRevision?: number) => Promise<void>} */
  async mutate(ns, operations, expectedRevision) {
    if (!Array.isArray(operations) || !operations.every(isOperation)) {
      throw new TypeError("settings.mutate() takes a list of { op: 'set', path, value } and { op: 'unset', path }, with each path a list of keys")
    }
    write(ns, section => checked(operations.reduce(applyOperation, section) ?? {}), expectedRevision)
  }
}

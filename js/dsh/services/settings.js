// The `settings` service. The user's settings file is read once at startup, so values are constant and read-only.
import { messageOf } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import { settingsNamespace } from '../../packages/dsh-settings.js'
import { codedError } from '../callers.js'
import { stubMembers } from '../stubs.js'
import { deepFreeze } from '../messages.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {{ ns: string, schema: any, value: unknown, revision: number, applies: string, base?: unknown, user?: unknown }} Descriptor */

/** @type {Set<Descriptor>} Two presets may register one namespace. */
const registered = new Set()

/** @param {unknown} value */
const isMap = value => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(under: any, over: any) => any} Maps merge key by key; any other value is replaced. */
function merge(under, over) {
  if (!isMap(under) || !isMap(over)) return over === undefined ? structuredClone(under) : over
  return Object.fromEntries(Object.keys({ ...under, ...over }).map(key => [key, merge(under[key], over[key])]))
}

/** @type {(schema: any, value: any) => unknown} Leaves out what the schema marks as secret. */
function redact(schema, value) {
  if (schema?.meta?.role === 'secret') return undefined
  if (schema?.type === 'union' || schema?.type === 'intersect') return schema.list.reduce((/** @type {unknown} */ rest, /** @type {unknown} */ part) => redact(part, rest), value)
  if (schema?.type === 'transform') return redact(schema.inner, value)
  if (schema?.type === 'lazy') return value === undefined ? value : redact(schema.builder(), value)
  if (Array.isArray(value)) return value.map((item, index) => redact(schema?.list?.[index] ?? schema?.inner, item))
  return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, redact(schema?.dict?.[key] ?? schema?.inner, item)])) : value
}

/** @param {string} ns */
async function refuseWrite(ns) {
  throw codedError('SETTINGS_READ_ONLY', `qdsh does not write settings; change \`${ns}\` in the settings file yourself`)
}

/** @returns {Descriptor[]} The namespaces of native rows, with only what the user wrote. */
const native = () => call('settings.native').map((/** @type {[string, unknown]} */ [ns, user]) => ({ ns, schema: {}, value: user, user, revision: 0, applies: 'restart' }))

export default class Settings {
  writable = false
  update = refuseWrite
  replace = refuseWrite
  mutate = refuseWrite

  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx
  }

  /**
   * @param {string} ns
   * @param {(value: unknown) => unknown} schema
   * @param {{ base?: object, validate?(value: unknown): void }} [options]
   */
  register(ns, schema, { base, validate } = {}) {
    const { user, at } = call('settings.claim', settingsNamespace(ns)) ?? {}
    /** @type {unknown} */
    let value
    try {
      value = deepFreeze(schema(merge(base ?? {}, user)))
      validate?.(value)
    } catch (error) {
      throw new Error(`${at ? `${at}: ` : ''}the settings of \`${ns}\`: ${messageOf(error)}`, { cause: error })
    }
    const descriptor = { ns, schema, value, base, user, revision: 0, applies: 'restart' }
    this.ctx.effect(() => (registered.add(descriptor), () => registered.delete(descriptor)))
    return { get: () => value, watch: () => () => {}, update: () => refuseWrite(ns), replace: () => refuseWrite(ns) }
  }

  /** @param {string} ns */
  get(ns) {
    return this.describe().findLast(descriptor => descriptor.ns === ns)?.value
  }

  /** @param {{ redactSecrets?: boolean }} [options] Redacting omits native namespaces, since no schema marks their secrets. */
  describe({ redactSecrets = false } = {}) {
    if (!redactSecrets) return [...native(), ...registered]
    return [...registered].map(({ value, base, user, ...rest }) => {
      return { ...rest, value: redact(rest.schema, value), base: redact(rest.schema, base), user: redact(rest.schema, user) }
    })
  }
}

stubMembers(Settings, 'settings', 'prepareDocument')

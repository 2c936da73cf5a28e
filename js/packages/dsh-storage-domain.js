// `@deepseek-ai/dsh-storage-domain`: declares the tables that a plugin opens with `storageDomain`.
import { UNIT_NAME_RE } from './dsh-storage.js'
import { CodeFirstError } from './internal/errors.js'
import { count, defined } from './internal/values.js'

/** @typedef {{ name: string, version: number, tables: Record<string, any>, global?: any, layout?: string, compatibleVersions?: number[] }} Spec */

export class DomainError extends CodeFirstError {
  /** @param {string} code @param {string} message @param {ErrorOptions & { detail?: unknown }} [options] */
  constructor(code, message, options) {
    super(code, message, options)
    this.detail = options?.detail
  }
}

/** @param {unknown} valueSchema */
export const domainTable = valueSchema => ({ valueSchema })

/** @template {Spec} T @param {T} spec */
export function defineDomain(spec) {
  for (const name of [spec.name, ...Object.keys(spec.tables)]) {
    if (typeof name === 'string' && UNIT_NAME_RE.test(name)) continue
    throw new TypeError(`a domain or a table is named with lower-case letters, digits and underscores, and not ${JSON.stringify(name)}`)
  }
  count(spec.version, `the version of the domain '${spec.name}'`)
  if (spec.global?.schema.safeParse(null).success) {
    throw new TypeError(`the global schema of the domain '${spec.name}' must refuse null, which stands for a value that was never written`)
  }
  return spec
}

/** @param {Spec} spec */
export const descriptorOf = ({ name, version, tables, global, layout, compatibleVersions }) =>
  defined({ name, version, tables: Object.keys(tables), hasGlobal: global !== undefined, layout, compatibleVersions })

// Keeps the namespaces that plugins have registered in step with the settings file, which other processes edit too.
import native from 'qdsh:native'
import { messageOf } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import { SettingsConflictError, deepEqualJson } from '../../packages/dsh-settings.js'
import { notify } from '../notify.js'
import { Registration } from './registration.js'
import { changes } from './sections.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Options, Written } from './registration.js' */
/** @import { Section } from './sections.js' */
/** @typedef {{ root: Context, written: Written, revision: number, registrations: Set<Registration> }} Namespace */

const POLL_MS = 1000

/** @type {Map<string, Namespace>} Two presets may register one namespace. */
export const namespaces = new Map()

/** @type {{ version: string, sections: Record<string, Written> } | undefined} The file as last read, after startup. */
let latest
/** @type {any} */
let poll

/** @type {(ns: string) => Written} */
const writtenIn = ns => (latest && Object.hasOwn(latest.sections, ns) ? latest.sections[ns] : {})

/** @type {(ns: string, namespace: Namespace, source: string) => void} An invalid section leaves the last good value. */
function adopt(ns, namespace, source) {
  const before = namespace.written
  namespace.written = writtenIn(ns)
  if (deepEqualJson(before.user, namespace.written.user)) return
  namespace.revision += 1
  for (const registration of namespace.registrations) {
    const previous = registration.value
    try {
      registration.commit(registration.load(namespace.written))
    } catch (error) {
      native.warn(`${messageOf(error)}; the earlier value stays in use`)
    }
    if (registration.value !== previous) notify(namespace.root, 'settings/updated', ns, registration.value, previous, source)
  }
  notify(namespace.root, 'settings/document-updated', ns, namespace.revision)
}

/** @param {string} [justWritten] The namespace that this process has just changed. */
function reload(justWritten) {
  const changed = call('settings.read', latest?.version)
  if (!changed) return
  latest = changed
  for (const [ns, namespace] of namespaces) adopt(ns, namespace, ns === justWritten ? 'update' : 'provider')
}

/** Takes up the edits of other programs. */
export function refresh() {
  try {
    reload()
  } catch (error) {
    native.warn(`plugins keep their earlier settings: ${messageOf(error)}`)
  }
}

/** @type {(ctx: Context, ns: string, schema: unknown, options: Options) => Registration} */
export function register(ctx, ns, schema, options) {
  const atStartup = call('settings.claim', ns) ?? {}
  const namespace = namespaces.get(ns) ?? { root: ctx.root, written: latest ? writtenIn(ns) : atStartup, revision: 0, registrations: new Set() }
  const registration = new Registration(ns, schema, options, namespace.written)
  ctx.effect(() => {
    namespaces.set(ns, namespace)
    namespace.registrations.add(registration)
    poll ??= setInterval(refresh, POLL_MS)
    poll.unref()
    return () => {
      registration.dispose()
      namespace.registrations.delete(registration)
      if (![...namespaces.values()].some(other => other.registrations.size > 0)) poll = clearInterval(poll)
    }
  })
  return registration
}

/**
 * Validates and stores the section that `edit` makes of the current one. If another process writes first, it starts over.
 * @param {string} ns
 * @param {(section: Section | undefined) => Section} edit
 * @param {number} [expectedRevision]
 */
export function write(ns, edit, expectedRevision) {
  call('settings.checkWritable', ns)
  const namespace = namespaces.get(ns)
  if (!namespace?.registrations.size) throw new Error(`no plugin has registered the settings namespace "${ns}"`)
  for (let isStored = false; !isStored; ) {
    reload()
    const { revision, written, registrations } = namespace
    if (expectedRevision !== undefined && expectedRevision !== revision) throw new SettingsConflictError(ns, expectedRevision, revision)
    const section = edit(written.user)
    for (const registration of registrations) registration.resolve(section)
    const needed = changes(written.user, written.user === undefined && Object.keys(section).length === 0 ? undefined : section)
    isStored = needed.length === 0 || call('settings.write', [latest?.version, ns, needed])
  }
  reload(ns)
}

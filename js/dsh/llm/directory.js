// What plugins declare for one another about providers: where each is configured, and how to find its models.
import { LlmError } from '../../packages/dsh-llm.js'
import { announceProviders } from './adapters.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {{ provider: string, displayName: string, settingsNs: string, settingsPath: string[] }} Configurable */
/** @typedef {(request: { provider?: string, baseURL?: string }) => Promise<{ id: string }[]>} Discover */

/** @type {Set<{ entries: Configurable[] }>} */
const declarations = new Set()
/** @type {Map<string, Discover>} By settings namespace. */
const discoveries = new Map()

export const configurableProviders = () => structuredClone([...declarations].flatMap(({ entries }) => entries))

/** @type {(ctx: Context, first: Configurable[]) => (() => void) & { replace(entries: Configurable[]): void }} */
export function declareProviders(ctx, first) {
  /** @type {{ entries: Configurable[] }} */
  const own = { entries: [] }
  /** @param {Configurable[]} entries */
  const set = entries => {
    const taken = [...declarations].flatMap(other => (other === own ? [] : other.entries.map(entry => entry.provider)))
    for (const { provider, displayName, settingsNs } of entries) {
      if (!provider || !displayName || !settingsNs) throw new LlmError('a configurable provider needs provider, displayName and settingsNs', 'INVALID_DIRECTORY')
      if (taken.includes(provider)) throw new LlmError(`the configurable provider "${provider}" is already declared`, 'DUPLICATE_DIRECTORY')
      taken.push(provider)
    }
    own.entries = structuredClone(entries)
    declarations.add(own)
    announceProviders(ctx)
  }
  const dispose = ctx.effect(() => (set(first), () => (declarations.delete(own), announceProviders(ctx))))
  /** @param {Configurable[]} entries */
  const replace = entries => {
    if (!declarations.has(own)) throw new LlmError('this registration has been disposed', 'REGISTRATION_DISPOSED')
    set(entries)
  }
  return Object.assign(() => void dispose(), { replace })
}

/** @type {(ctx: Context, ns: string, discover: Discover) => () => unknown} */
export function addDiscovery(ctx, ns, discover) {
  if (discoveries.has(ns)) throw new LlmError(`models are already discovered for "${ns}"`, 'DUPLICATE_DISCOVERY')
  return ctx.effect(() => (discoveries.set(ns, discover), () => discoveries.delete(ns)))
}

/** @type {(ns: string, request: Parameters<Discover>[0]) => ReturnType<Discover>} */
export async function discoverModels(ns, request) {
  const discover = discoveries.get(ns)
  if (!discover) throw new LlmError(`no plugin discovers models for "${ns}"`, 'NO_DISCOVERY')
  if (!request.provider && !request.baseURL) throw new LlmError('discovering models needs a provider or a baseURL', 'INVALID_DISCOVERY')
  const models = await discover(request)
  return models.filter(({ id }, index) => id && models.findIndex(other => other.id === id) === index)
}

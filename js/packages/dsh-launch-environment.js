// `@deepseek-ai/dsh-launch-environment`: variables, each with the layer that it came from.
import process, { WINDOWS } from '../node/process.js'
import { defined } from './internal/values.js'

export const DSH_LAUNCH_ENVIRONMENT_KEY = 'launchEnvironment'

/** The first wins. */
const SOURCES = ['process', 'project-env', 'user-env']

const folded = (/** @type {string} */ name) => (WINDOWS ? name.toUpperCase() : name)

/** @param {{ source: string, path?: string, values: Record<string, string | undefined> }[]} layers */
export function createLaunchEnvironmentSnapshot(layers) {
  const entries = SOURCES.flatMap(source => layers.filter(layer => layer.source === source)).flatMap(({ source, path, values }) =>
    Object.entries(values).map(([name, value]) => ({ name: folded(name), found: defined({ value, source, path }) })),
  )
  /** @type {(name: string, sources: readonly string[]) => unknown} */
  const getFrom = (name, sources) => entries.find(entry => entry.name === folded(name) && sources.includes(entry.found.source))?.found
  return { getFrom, get: (/** @type {string} */ name) => getFrom(name, SOURCES) }
}

/** @param {import('../cordis/context.js').Context} ctx */
export const launchEnvironmentOf = ctx =>
  ctx.get(DSH_LAUNCH_ENVIRONMENT_KEY) ?? createLaunchEnvironmentSnapshot([{ source: 'process', values: process.env }])

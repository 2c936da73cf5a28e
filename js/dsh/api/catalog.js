// The groups of `apiProxy` that describe the host: its folders, models, presets, settings and keys.
import native from 'qdsh:native'
import { ApiError, failingAs } from './errors.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {Record<string, (ctx: Context, payload: any, call: { rpcId: string, signal?: AbortSignal }) => unknown>} Group */

/** @param {any} workspace */
const viewOf = ({ id, path, title, sessionIds, createdAt, updatedAt }) => ({ workspaceId: id, path, title, sessionIds, createdAt, updatedAt })

/** @type {Group} */
export const workspace = {
  list: ctx => ({ items: ctx.get('workspaceRegistry').list().map(viewOf), archivedSessionIds: [] }),
  create: (ctx, { path }) =>
    failingAs('workspace-invalid-path', { path }, async () => {
      const registry = ctx.get('workspaceRegistry')
      const known = await registry.resolveByPath(path)
      return { workspace: viewOf(known ?? (await registry.create(path))), created: !known }
    }),
}

/** @param {any} error */
function pickerFailure({ code, message, path }) {
  throw new ApiError(code, message, { path })
}

/** @type {Group} */
export const host = {
  describe(ctx) {
    const { provider, model } = ctx.get('agentDefaultModel').currentSelection()
    const [cwd, home] = [native.load('node:process').cwd(), native.load('node:os').homedir()]
    return { version: 'qdsh', cwd, home, provider, model, attachedSessions: ctx.get('agents').list().length, canOpenPath: false }
  },
  listDirectory: (ctx, { path }) => ctx.get('directoryPicker').capability().list(path).catch(pickerFailure),
  createDirectory: async (ctx, { path, name }) => ({ path: await ctx.get('directoryPicker').capability().createDirectory(path, name).catch(pickerFailure) }),
}

/** @param {Context} ctx */
export async function listModels(ctx) {
  const groups = []
  const failures = []
  for (const provider of ctx.get('llm').listProviders()) {
    try {
      const models = await ctx.get('llm').listModels(provider.id)
      if (models.length > 0) groups.push({ ...provider, models: models.map((/** @type {any} */ { id, name = id }) => ({ id, name })) })
    } catch (/** @type {any} */ error) {
      failures.push({ ...provider, message: error.message })
    }
  }
  return { groups, failures }
}

/** @type {Group} */
export const llm = { models: listModels }

/**
 * @param {Context} ctx
 * @param {string} agentPreset
 */
export async function findPreset(ctx, agentPreset) {
  const presets = await ctx.get('agentPresets').list()
  const available = presets.map((/** @type {any} */ { id }) => id)
  if (available.includes(agentPreset)) return presets[available.indexOf(agentPreset)]
  throw new ApiError('agent-preset-not-found', `there is no preset "${agentPreset}"`, { agentPreset, available })
}

/** @type {Group} */
export const agentPresets = {
  list: async ctx => ({ presets: await ctx.get('agentPresets').list(), authorable: false, hasDocument: false }),
}

/** @param {Context} ctx */
const namespacesOf = ctx => ctx.get('settings').describe({ redactSecrets: true })

/** @type {(member: string, field: string) => Group[string]} */
const writeSettings = (member, field) => async (ctx, { ns, [field]: change, expectedRevision }) => {
  try {
    await ctx.get('settings')[member](ns, change, expectedRevision)
  } catch (/** @type {any} */ { code, message, expected, actual }) {
    throw code === 'SETTINGS_CONFLICT' ? new ApiError('settings-conflict', message, { ns, expected, actual }) : new ApiError('settings-rejected', message, { ns })
  }
  return namespacesOf(ctx).find((/** @type {any} */ namespace) => namespace.ns === ns)
}

/** @type {Group} */
export const settings = {
  describe: ctx => ({ writable: true, hasDocument: false, namespaces: namespacesOf(ctx) }),
  update: writeSettings('update', 'patch'),
  replace: writeSettings('replace', 'section'),
  mutate: writeSettings('mutate', 'ops'),
}

/** @type {Group} */
export const credentials = {
  async describe(ctx, { refs }) {
    const described = refs.map(async (/** @type {string} */ ref) => [ref, await ctx.get('credentials').describe(ref)])
    return { credentials: Object.fromEntries(await Promise.all(described)) }
  },
  set: (ctx, { ref, value }) => failingAs('credential-rejected', { ref }, () => ctx.get('credentials').set(ref, value).then(() => ({}))),
  unset: (ctx, { ref }) => failingAs('credential-rejected', { ref }, () => ctx.get('credentials').unset(ref).then(() => ({}))),
}

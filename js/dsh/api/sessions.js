// The `sessions` group of `apiProxy`.
import { call } from '../../host/methods.js'
import { installModelSelection } from '../../packages/dsh-agent.js'
import { admitEncodedImages } from '../../packages/dsh-attachment.js'
import { createUserMessage } from '../../packages/dsh-llm.js'
import { readSession } from '../stored/logs.js'
import { findPreset, listModels } from './catalog.js'
import { ApiError, badRequest, failingAs } from './errors.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Agent } from '../agent.js' */

const MESSAGES_PER_PAGE = 50

/** @type {WeakSet<Agent>} The agents that were opened here. No front end shows them to a user. */
export const unattended = new WeakSet()
/** @type {Map<string, Promise<Agent>>} Calls that come together must not each open the session. */
const opening = new Map()
/** @type {WeakMap<Agent, { current?: { provider: string, model: string } }>} */
const selections = new WeakMap()

/** @param {string} sessionId */
const notFound = sessionId => new ApiError('session-not-found', `there is no session "${sessionId}"`, { sessionId })

/** @type {(id: string, start: () => Promise<{ agent: Agent }>) => Promise<Agent>} */
function open(id, start) {
  const opened = opening.get(id) ?? start().then(({ agent }) => (unattended.add(agent), agent)).finally(() => opening.delete(id))
  opening.set(id, opened)
  return opened
}

/**
 * The agent of a session, which is resumed if it is only stored.
 * @type {(ctx: Context, id: string) => Promise<Agent>}
 */
const agentFor = async (ctx, id) =>
  opening.get(id) ??
  ctx.get('agents').get(id) ??
  open(id, async () => {
    if (!(await ctx.get('sessionPersistence').stat(id))) throw notFound(id)
    return ctx.get('agents').resume({ resumeSessionId: id })
  })

/** @type {(events: readonly { type: string }[]) => boolean} */
const isBlank = events => !events.some(({ type }) => type === 'turn/start')

/** @type {(header: any, agent?: Agent) => object} */
export const summaryOf = ({ id, parentSession, origin, cwd, agentPreset }, agent) => ({
  sessionId: id,
  blank: agent !== undefined && isBlank(agent.session.events),
  parentSessionId: parentSession,
  origin,
  cwd,
  agentPreset,
})

/** @type {(ctx: Context, content: any[]) => Promise<object[]>} */
async function blocksOf(ctx, content) {
  if (!Array.isArray(content) || content.length === 0 || !content.every(part => part?.type === 'image' || typeof part?.text === 'string')) {
    throw badRequest("content is a list of { type: 'text', text } and { type: 'image', mediaType, data }")
  }
  const images = content.filter(({ type }) => type === 'image')
  const saved = await admitEncodedImages(ctx.get('attachments'), images).catch((/** @type {any} */ { code, message }) => {
    throw new ApiError('attachment-error', message, { reason: code })
  })
  return content.map(({ type, text }) => (type === 'image' ? { type, attachment: saved.shift() } : { type: 'text', text }))
}

/** @type {(ctx: Context, provider: string) => boolean} */
const hasProvider = (ctx, provider) => ctx.get('llm').listProviders().some((/** @type {any} */ { id }) => id === provider)

/** @type {import('./catalog.js').Group} */
export const sessions = {
  async list(ctx) {
    const storedAt = new Map(call('workspaces.stored').sessions.map((/** @type {any} */ { id, updatedAt }) => [id, updatedAt]))
    const items = (await ctx.get('sessionQuery').listSessions()).map((/** @type {any} */ { header }) => {
      const agent = ctx.get('agents').get(header.id)
      const updatedAt = agent?.session.events.at(-1)?.time ?? storedAt.get(header.id) ?? header.createdAt
      return { ...summaryOf(header, agent), updatedAt, running: agent?.status === 'running' }
    })
    return { items: items.sort((/** @type {any} */ a, /** @type {any} */ b) => b.updatedAt - a.updatedAt) }
  },

  async search(ctx, { query }, { signal }) {
    const eventFilters = [{ kind: 'type', values: ['user/message', 'assistant/message'] }, { kind: 'surface', values: ['current'] }]
    const { items, nextCursor } = await ctx.get('sessionQuery').searchSessions({ query, eventFilters }, { signal })
    return { items: items.map((/** @type {any} */ { header, bestMatch }) => ({ sessionId: header.id, snippet: bestMatch.snippet })), hasMore: Boolean(nextCursor) }
  },

  async create(ctx, { workspaceId, cwd, sessionId = `session-${crypto.randomUUID()}`, agentPreset }) {
    if (workspaceId !== undefined) {
      cwd = ctx.get('workspaceRegistry').get(workspaceId)?.path
      if (!cwd) throw new ApiError('workspace-not-found', `there is no workspace "${workspaceId}"`, { workspaceId })
    }
    if (agentPreset !== undefined) await findPreset(ctx, agentPreset)
    const exists = ctx.get('agents').get(sessionId) ?? (await ctx.get('sessionPersistence').stat(sessionId))
    const agent = await (exists ? agentFor(ctx, sessionId) : open(sessionId, () => ctx.get('agents').create({ sessionId, meta: { cwd, agentPreset } })))
    const [existingCwd, existingPreset] = [agent.session.header.cwd, ctx.get('agentPresets').composedPreset(agent.ctx)]
    if (exists && cwd !== undefined && (await ctx.get('workspaceRegistry').resolveByPath(cwd))?.path !== existingCwd) {
      throw new ApiError('session-conflict', `the session "${sessionId}" runs in ${existingCwd}`, { sessionId, requestedCwd: cwd, existingCwd })
    }
    if (exists && agentPreset !== undefined && agentPreset !== existingPreset) {
      throw new ApiError('agent-preset-conflict', `the session "${sessionId}" has the preset "${existingPreset}"`, { sessionId, requestedPreset: agentPreset, existingPreset })
    }
    return { sessionId, agentPreset: existingPreset }
  },

  /** The copy ends with the turn that holds `atSeq`, or else with the last turn that has ended. */
  async fork(ctx, { sessionId, atSeq = Infinity }) {
    const { events } = (await readSession(ctx, sessionId)) ?? {}
    if (!events) throw notFound(sessionId)
    const ends = events.filter(({ type }) => type === 'turn/end')
    const end = events.some(({ seq }) => seq >= atSeq) ? ends.find(({ seq }) => seq >= atSeq) : ends.at(-1)
    if (!end) throw new ApiError('fork-unavailable', 'a fork needs a turn that has ended', { sessionId })
    const [held, header] = call('stored.fork', [sessionId, end.seq + 1, null])
    call('drop', held)
    return { sessionId: header.id }
  },

  async history(ctx, { sessionId, beforeSeq = Infinity, maxMessages = MESSAGES_PER_PAGE }) {
    const session = await readSession(ctx, sessionId)
    if (!session) throw notFound(sessionId)
    const earlier = session.events.filter(({ seq }) => seq < beforeSeq)
    const messages = earlier.filter(({ type }) => type === 'user/message' || type === 'assistant/message')
    const first = messages.length > maxMessages ? messages[messages.length - maxMessages].seq : 0
    return { events: earlier.filter(({ seq }) => seq >= first).map(event => ({ event })), hasMore: first > 0 }
  },

  async prompt(ctx, { sessionId, mode, content }, { rpcId }) {
    if (mode !== 'queue' && mode !== 'steer') throw badRequest("mode is 'queue' or 'steer'")
    const agent = await agentFor(ctx, sessionId)
    agent[mode === 'steer' ? 'steer' : 'followup'](createUserMessage({ content: await blocksOf(ctx, content), source: { kind: 'user', rpcId } }))
    return { accepted: true }
  },

  cancel(ctx, { sessionId }) {
    const agent = ctx.get('agents').get(sessionId)
    if (!agent) throw notFound(sessionId)
    agent.cancel({ kind: 'user' }, { keepInbox: true })
    return { accepted: true }
  },

  async rename(ctx, { sessionId, title }) {
    const { session } = await agentFor(ctx, sessionId)
    const given = await failingAs('title-invalid', { sessionId }, () => ctx.get('sessionTitle').rename(session, title))
    return { title: given.title, seq: session.events.findLast(({ type }) => type === 'session/title')?.seq }
  },

  async models(ctx, { sessionId }) {
    const agent = await agentFor(ctx, sessionId)
    const { provider, model, reasoningEffort } = selections.get(agent)?.current ?? agent.options
    return { current: { provider, model, reasoningEffort }, routable: hasProvider(ctx, provider), ...(await listModels(ctx)) }
  },

  async selectModel(ctx, { sessionId, ...selected }) {
    const { provider, model } = selected
    if (typeof model !== 'string' || !hasProvider(ctx, provider)) throw new ApiError('model-unavailable', `there is no model ${provider}/${model}`, { provider, model })
    const agent = await agentFor(ctx, sessionId)
    const selection = selections.get(agent) ?? {}
    if (!selection.current) installModelSelection(agent.ctx, selection)
    selections.set(agent, Object.assign(selection, { current: selected }))
    return { selected }
  },
}

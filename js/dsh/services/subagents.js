// The `subagents` service, with the calls of dsh 0.1 and of 0.2.
import { call, request } from '../../host/methods.js'
import { complete } from '../../host/unsupported.js'
import { liveAgent } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { handleOf, codedError, lookupScope } from '../callers.js'
import { launch, parentOf, relayed, tellParent } from '../children.js'
import { stubMembers } from '../stubs.js'
import { messageToRust } from '../messages.js'
import { registerProvider, registered } from '../subagent-providers.js'

/** @import { Context } from '../../cordis/context.js' */
/** @import { Agent } from '../agent.js' */
/** @import { Spec } from '../children.js' */
/** @import { Block } from '../messages.js' */

const CAPABILITIES = Object.freeze({ agentOptions: true, agentPreset: true, outputSchema: true, depthLimit: true, toolFilter: true, persona: true })

export default class Subagents extends BuiltInService {
  /** @returns {Map<string, boolean>} Whether each provider forks. */
  #providers() {
    return new Map(call('subagents.providers', lookupScope(this.ctx)))
  }

  /** @param {any} provider */
  registerProvider(provider) {
    const dispose = this.ctx.effect(() => {
      const unregister = registerProvider(this.ctx, provider)
      return () => (unregister(), this.ctx.emit('subagent/provider-removed', provider.name))
    })
    this.ctx.emit('subagent/provider-added', provider)
    return dispose
  }

  /**
   * Runs `setUp` for each continuable child before its first step, and again whenever the child is reopened.
   * @param {(ctx: Context) => (() => void) | undefined} setUp Returns what undoes it.
   */
  registerContinuableSetup(setUp) {
    /** @type {Set<() => unknown>} */
    const installed = new Set()
    /** @param {{ agent: Agent }} created */
    const install = ({ agent }) => {
      if (agent.session.ownEvents().find(({ type }) => type === 'subagent/descriptor')?.data.mode !== 'continuable') return
      /** @type {() => unknown} */
      const undo = agent.ctx.effect(() => [setUp(agent.ctx), () => installed.delete(undo)])
      installed.add(undo)
    }
    return this.ctx.effect(() => [this.ctx.on('agent/created', install), () => installed.forEach(undo => undo())])
  }

  list() {
    return [...this.#providers().keys()]
  }

  /** @param {string} name */
  getProvider(name) {
    const forks = this.#providers().get(name)
    if (forks === undefined) return undefined
    const own = [...registered].findLast(provider => provider.name === name)
    if (own) return own
    // Plugins take `prepareContinuable` to mean that a provider's children accept follow-up messages.
    return complete({ name, capabilities: CAPABILITIES, inheritsParentContext: forks }, 'a subagent provider', ['start', 'prepareContinuable'])
  }

  /**
   * @param {string} provider
   * @param {any} asked Its signal stops the child at any time.
   */
  async start(provider, asked) {
    const { label, signal } = asked
    const { childId, result, dispose } = await launch({ provider, label, request: asked, signal }, false)
    const forget = () => signal?.removeEventListener('abort', dispose)
    signal?.addEventListener('abort', dispose)
    if (signal?.aborted) dispose()
    result.then(forget, forget)
    return { id: childId, localAgent: liveAgent(childId), result, dispose }
  }

  /** @param {Spec} spec Its signal cancels only the startup, not a running child. */
  async startContinuable(spec) {
    const { childId, messageId } = await launch(spec, true)
    return { childId, messageId }
  }

  /** @param {Spec & { delivery: 'parent' | 'caller' }} spec Its signal cancels only the startup, not a running child. */
  async startActivation(spec) {
    if (spec.delivery !== 'parent' && spec.delivery !== 'caller') throw new TypeError("subagents.startActivation() needs `delivery`: 'parent' or 'caller'")
    return launch(spec, spec.delivery === 'parent')
  }

  /** @type {(parent: Agent, id: string, content: Block[], options?: { source?: object, signal?: AbortSignal }) => Promise<string>} */
  async followup(parent, id, content, { source = relayed('coordinator', parent), signal } = {}) {
    const message = messageToRust({ content, source })
    return request('subagents.followup', { parent: handleOf(parent, 'subagents.followup'), id, message, target: 'next-turn' }, signal)
  }

  /** @type {(sender: Agent, id: string, content: Block[], options?: { signal?: AbortSignal }) => Promise<string>} */
  async sendMessage(sender, id, content, { signal } = {}) {
    const parent = handleOf(sender, 'subagents.sendMessage')
    if (parentOf(sender)?.id === id) return this.reportFrom(sender, content, { signal })
    const message = messageToRust({ content, source: relayed('coordinator', sender) })
    return request('subagents.followup', { parent, id, message, target: 'next-step' }, signal)
  }

  /** @type {(child: Agent, content: Block[], options?: { delivery?: string, signal?: AbortSignal }) => Promise<string>} */
  async reportFrom(child, content, { delivery, signal } = {}) {
    signal?.throwIfAborted()
    return tellParent(child, content, delivery !== 'quiet')
  }

  /** @type {(id: string, authority: { agent?: Agent, parentSessionId?: string }) => void} */
  interrupt(id, { agent, parentSessionId }) {
    const target = liveAgent(id)
    if (!target) return
    for (let above = parentOf(target); above; above = parentOf(above)) {
      if (above === agent || above.id === parentSessionId) return target.cancel(undefined, { keepInbox: true })
    }
    throw codedError('UNAUTHORIZED', `only an ancestor of ${id} may interrupt it`)
  }

  /** @param {string} root */
  async listDescendants(root) {
    /** @type {{ id: string, label: string, status: string, parent: string, depth: number }[]} */
    const all = call('subagents.descendants', handleOf(root, 'subagents.listDescendants'))
    return all.map(({ id, label, status, parent, depth }) => {
      const [activity, hasChildren] = [status === 'running' ? status : 'inactive', all.some(other => other.parent === id)]
      return { kind: 'child', mode: 'continuable', id, label, activity, hasChildren, parentId: parent, depth }
    })
  }

  /** @param {string} parent */
  async listChildren(parent) {
    return (await this.listDescendants(parent)).filter(({ depth }) => depth === 1)
  }

  /** @param {Agent} parent Resolves when none of its continuable descendants is running, to whether any was. */
  async waitForChildren(parent) {
    const running = (await this.listDescendants(parent.id)).filter(({ activity }) => activity === 'running')
    if (running.length === 0) return false
    await Promise.all(running.map(({ id }) => liveAgent(id)?.whenIdle()))
    await this.waitForChildren(parent)
    return true
  }

  /** @param {number | 'provider-managed'} [configured] */
  resolveMaxDepth(configured) {
    return configured === 'provider-managed' ? undefined : (configured ?? call('subagents.maxDepth', lookupScope(this.ctx)))
  }

  /** @type {(parent: Agent, ids: string[]) => Promise<void>} */
  async drainChildren(parent, ids) {
    await Promise.all(ids.map(id => request('subagents.release', [handleOf(parent, 'subagents.drainChildren'), id])))
  }

  /** @type {(parent: Agent, ids: string[]) => Promise<void>} */
  drainContinuableChildren(parent, ids) {
    return this.drainChildren(parent, ids)
  }

  /** @param {Iterable<Agent>} parents Their continuable descendants are stopped and unloaded, the deepest first. */
  async drainDescendants(parents) {
    for (const root of [...parents].filter(parent => liveAgent(parent.id))) {
      for (const { id, parentId } of (await this.listDescendants(root.id)).reverse()) {
        const parent = liveAgent(parentId)
        if (parent) await this.drainChildren(parent, [id])
      }
    }
  }

  /** @param {Iterable<Agent>} parents */
  drainContinuableDescendants(parents) {
    return this.drainDescendants(parents)
  }
}

stubMembers(Subagents, 'subagents', 'prompt')

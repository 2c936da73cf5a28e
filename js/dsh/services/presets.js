// The `agentPresets` service.
import native from 'qdsh:native'
import { call, request } from '../../host/methods.js'
import { paths } from '../../node/internal/path.js'
import { Agent } from '../agent.js'
import { BuiltInService } from '../built-in-service.js'
import { contextOf } from '../scopes.js'
import { PRESET, SCOPE, scopeOf } from '../registration.js'

/** @typedef {{ agent?: Agent } | undefined} AgentContext */

const COMPOSITION = 'agent.cordis.yml'

/** @type {Map<number, object>} The key of each preset's scope. */
const keys = new Map()

export default class AgentPresets extends BuiltInService {
  /** @returns {{ id: string, description?: string, origin: string, isDefault: boolean }[]} */
  #listings() {
    // Plugins test for `broken === undefined`.
    return call('agentPresets.list').map((/** @type {any} */ listing) => ({ ...listing, broken: listing.broken ?? undefined }))
  }

  get defaultId() {
    return this.#listings().find(({ isDefault }) => isDefault)?.id
  }

  get roots() {
    return [{ path: call('agentPresets.home'), trust: 'user' }]
  }

  get authorable() {
    return true
  }

  async list() {
    return this.#listings().map(({ origin, ...listing }) => ({
      ...listing,
      trust: origin === 'built in' ? 'system' : 'user',
      path: paths.isAbsolute(origin) ? paths.join(origin, COMPOSITION) : undefined,
    }))
  }

  async resolve(id = this.defaultId) {
    const preset = (await this.list()).find(listing => listing.id === id)
    if (!preset) throw new Error(`there is no preset "${id}"`)
    return preset
  }

  /**
   * The id of the preset that an agent runs under, or that a plugin belongs to.
   * @param {AgentContext} ctx
   */
  composedPreset(ctx) {
    if (!ctx?.agent) return ctx && Reflect.get(ctx, PRESET)
    return call('agentPresets.of', Agent.handleOf(ctx.agent)) ?? ctx.agent.session.header.agentPreset
  }

  /** @param {string} id The text of its composition. */
  async read(id) {
    const { path } = await this.resolve(id)
    if (!path) throw new Error(`the preset "${id}" is built in or declared by a row, and has no file of its own`)
    return native.load('node:fs').readFileSync(path, 'utf8')
  }

  /**
   * Makes a preset of the user's. The copy of one that has no folder includes the original.
   * @type {(from: string, id: string, name?: string) => Promise<void>}
   */
  async copy(from, id, name) {
    if (typeof id !== 'string' || !/^[a-z\d][a-z\d-]*$/.test(id)) throw new TypeError(`a preset's id has lower-case letters, digits and hyphens, unlike "${id}"`)
    const { path, description } = await this.resolve(from)
    if (this.#listings().some(listing => listing.id === id)) throw new Error(`there is a preset "${id}" already`)
    const [fs, home] = [native.load('node:fs'), call('agentPresets.home')]
    const folder = paths.join(home, id)
    fs.mkdirSync(home, { recursive: true })
    // This fails if the folder exists, so that nothing of the user's is overwritten or removed below.
    fs.mkdirSync(folder)
    try {
      if (path) fs.cpSync(paths.dirname(path), folder, { recursive: true, dereference: true })
      else fs.writeFileSync(paths.join(folder, COMPOSITION), `- name: cordis:include\n  config:\n    preset: ${JSON.stringify(from)}\n`)
      const info = Object.entries({ name: name ?? id, description }).filter(([, text]) => text)
      fs.writeFileSync(paths.join(folder, 'preset.yml'), info.map(([key, text]) => `${key}: ${JSON.stringify(text)}\n`).join(''))
    } catch (error) {
      fs.rmSync(folder, { recursive: true, force: true })
      throw error
    }
  }

  /** @param {string} id A preset in the user's own folder of presets. */
  async remove(id) {
    const [{ path }, folder] = [await this.resolve(id), paths.join(call('agentPresets.home'), id)]
    if (path !== paths.join(folder, COMPOSITION)) throw new Error(`the preset "${id}" is not one of the user's own, and cannot be removed`)
    if (id === this.defaultId) throw new Error(`"${id}" is the default preset; choose another default first`)
    native.load('node:fs').rmSync(folder, { recursive: true })
  }

  /**
   * Puts an agent under a preset. What its former preset forbids stays forbidden.
   * @param {AgentContext} ctx
   * @param {string} [id]
   */
  async mount(ctx, id = this.composedPreset(ctx)) {
    if (id !== this.composedPreset(ctx)) {
      if (!ctx?.agent) throw new TypeError(`only an agent can move to the preset "${id}"; pass agent.ctx`)
      const { realm } = ctx.agent.ctx
      const former = realm.parent
      // The new preset's listeners look for its services through the agent's context.
      realm.parent = contextOf(await request('agentPresets.scope', id)).realm
      try {
        await request('agentPresets.switch', [Agent.handleOf(ctx.agent), id])
      } finally {
        if (this.composedPreset(ctx) !== id) realm.parent = former
      }
    }
    return (await this.list()).find(listing => listing.id === id) ?? { id }
  }

  /**
   * Like `mount`. Plugins also call it to reload a preset that they have edited, which a running session cannot do.
   * @param {AgentContext} ctx
   * @param {string} id
   */
  async recompose(ctx, id) {
    const path = id === this.composedPreset(ctx) && (await this.list()).find(listing => listing.id === id)?.path
    if (path && native.load('node:fs').statSync(path).mtimeMs > Date.now() - performance.now()) {
      throw new Error(`the preset "${id}" has been edited, and qdsh loads edits only for new sessions`)
    }
    return this.mount(ctx, id)
  }

  /** Mounts a preset with no agent. The key stands for an agent in calls such as `tools.schemas`. */
  async standingKeyFor(id = this.defaultId) {
    // A preset that is still mounting would wait for itself.
    const scope = id === Reflect.get(this.ctx, PRESET) ? scopeOf(this.ctx) : await request('agentPresets.scope', id)
    if (!keys.has(scope)) keys.set(scope, Object.freeze({ agentPreset: id, [SCOPE]: scope }))
    return keys.get(scope)
  }

  /** @type {(ctx: AgentContext, parent: AgentContext) => string | undefined} */
  composeFrom(ctx, parent) {
    const id = this.composedPreset(parent)
    if (id !== this.composedPreset(ctx)) throw new Error(`for the preset "${id}", give agents.create() meta.agentPreset`)
    return id
  }

  /** @type {(agent: Agent, name: string) => unknown} */
  serviceFor(agent, name) {
    return agent.ctx.get(name)
  }
}

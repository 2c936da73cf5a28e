// The `skills` service.
import { callback } from '../../host/callbacks.js'
import { call, hold, request } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { lookupScope } from '../callers.js'
import { originOf, scopeOf } from '../registration.js'

/** @typedef {{ scope?: unknown, cwd?: string, signal?: AbortSignal }} Lookup */

/** After the project's skills, and before the user's. */
const RUNTIME_RANK = 250
/** A rank is a `u32` in Rust, and the highest value is reserved for the shipped skills. */
const LAST_RANK = 2 ** 32 - 2

/** @param {any} skill */
const rankOf = ({ rank = RUNTIME_RANK }) => Math.min(Math.max(Math.round(rank), 0), LAST_RANK)

/** @param {any} skill */
function skillToRust(skill) {
  const { name, description, whenToUse, provider, source = 'runtime', path, resourceBase, metadata, content } = skill
  if (typeof name !== 'string' || !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    throw new TypeError(`a skill's name is lower-case letters and digits, joined by hyphens, and not ${JSON.stringify(name)}`)
  }
  if (typeof description !== 'string' || !description.trim()) throw new TypeError(`the skill "${name}" needs a description`)
  const invocation = { modelInvocable: true, userInvocable: true, ...skill.invocation }
  return { name, description, whenToUse, provider, source, path, resourceBase, metadata, content, invocation, rank: rankOf(skill) }
}

/** @param {any} skill */
function definitionToRust(skill) {
  if (typeof skill.content !== 'string') throw new TypeError(`the skill "${skill.name}" needs its instructions in \`content\``)
  return skillToRust(skill)
}

/**
 * The `list` and `get` callbacks for Rust. Candidates are kept in JavaScript, since their `locator` need not be JSON.
 * @param {string} origin
 * @param {any} provider
 */
function serve(origin, provider) {
  /** @type {Map<string, any[]>} Keyed by working directory. */
  const listed = new Map()
  const list = callback(origin, async (cwd, { signal }) => {
    const found = await provider.list({ cwd, signal })
    const { candidates, complete } = Array.isArray(found) ? { candidates: found, complete: true } : found
    listed.set(cwd, candidates)
    return { candidates: candidates.map((/** @type {object} */ candidate) => skillToRust({ ...candidate, content: undefined })), complete }
  })
  const get = callback(origin, async ([cwd, name, rank], { signal }) => {
    const candidate = listed.get(cwd)?.find(other => other.name === name && rankOf(other) === rank)
    const skill = candidate && (await provider.get(candidate, { cwd, signal }))
    return skill && definitionToRust({ ...candidate, ...skill })
  })
  return [list, get]
}

export default class Skills extends BuiltInService {
  /** @param {() => () => void} add */
  #change(add) {
    return this.ctx.effect(() => {
      const remove = add()
      this.ctx.emit('skills/change')
      return () => (remove(), this.ctx.emit('skills/change'))
    })
  }

  /** @param {object} skill */
  register(skill) {
    const definition = { ...definitionToRust(skill), rank: RUNTIME_RANK }
    return this.#change(() => hold('skills.register', [scopeOf(this.ctx), definition]))
  }

  /** @param {((control: { signal: AbortSignal, invalidate(): void }) => any) | object} create Early releases took the provider itself. */
  registerProvider(create) {
    return this.#change(() => {
      const controller = new AbortController()
      let isRegistered = false
      const invalidate = () => {
        if (!isRegistered || controller.signal.aborted) return
        call('skills.invalidate', handle)
        this.ctx.emit('skills/change')
      }
      const provider = typeof create === 'function' ? create({ signal: controller.signal, invalidate }) : create
      if (typeof provider?.name !== 'string' || typeof provider.list !== 'function' || typeof provider.get !== 'function') {
        controller.abort()
        throw new TypeError('a skill provider has a name, and the functions list and get')
      }
      const handle = call('skills.createProvider', [provider.name, ...serve(originOf(this.ctx, `the skill provider "${provider.name}"`), provider)])
      const unregister = hold('skills.registerProvider', [scopeOf(this.ctx), handle])
      isRegistered = true
      return () => {
        controller.abort()
        unregister()
        call('drop', handle)
      }
    })
  }

  /** @param {Lookup} [options] */
  async snapshot({ scope, cwd, signal } = {}) {
    return request('skills.snapshot', { scope: lookupScope(this.ctx, scope), cwd }, signal)
  }

  /** @param {Lookup} [options] */
  async list(options) {
    return (await this.snapshot(options)).skills
  }

  /**
   * @param {string} name
   * @param {Lookup} [options]
   */
  async get(name, { scope, cwd, signal } = {}) {
    return (await request('skills.get', [{ scope: lookupScope(this.ctx, scope), cwd }, name], signal)) ?? undefined
  }
}

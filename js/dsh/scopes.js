// A context for each Rust scope (the host, a preset, a group or an agent), created on first use.
import native from 'qdsh:native'
import { Context } from '../cordis/context.js'
import { Fiber } from '../cordis/fiber.js'
import { Realm } from '../cordis/realm.js'
import { call } from '../host/methods.js'
import { platform } from './platform.js'
import { HOST, SCOPE } from './registration.js'

export const root = new Context(platform)

// What a plugin may use without injecting it.
Object.defineProperties(root, {
  agent: { value: undefined },
  loader: {
    get() {
      return this.get('loader')
    },
  },
  registry: {
    get() {
      return native.load('qdsh:cordis/registry.js').registryFor(this)
    },
  },
  logger: {
    get() {
      return native.load('qdsh:dsh/logger.js').loggerFor(this.fiber.name)
    },
  },
})
for (const name of ['timeout', 'interval', 'throttle', 'debounce', 'setTimeout', 'setInterval']) {
  Object.defineProperty(root, name, {
    /** @param {unknown[]} args */
    value(...args) {
      return this.get('timer')[name](...args)
    },
  })
}

export const FILE_EVENTS = ['fs/write-intent', 'fs/edit-intent', 'fs/observed']
// Plugins with file tools dispatch these, and qdsh is among the listeners.
for (const name of FILE_EVENTS) {
  const listener = (/** @type {unknown[]} */ ...args) => native.load('qdsh:dsh/system/file-events.js').answer(name, ...args)
  root.events.add(name, { ctx: root, listener, global: true }, false)
}

/** @type {Map<number, Context>} */
const contexts = new Map()
/** @type {Map<number, () => void>} */
const onRelease = new Map()

/**
 * @param {number} id
 * @param {object} [members] Added to the context if this call creates it.
 * @returns {Context}
 */
export function contextOf(id, members) {
  let ctx = contexts.get(id)
  if (!ctx) {
    const { parent, isolated } = call('scope.describe', id)
    if (!parent) Reflect.set(root, HOST, id)
    const outer = parent ? contextOf(parent) : root
    const realm = parent ? new Realm(outer.realm, isolated ?? undefined) : root.realm
    ctx = new Fiber(outer.extend({ [SCOPE]: id, realm, ...members })).ctx
    contexts.set(id, ctx)
  }
  return ctx
}

/**
 * @param {number} id
 * @param {() => void} action
 */
export const whenReleased = (id, action) => void onRelease.set(id, action)

/** @param {number} id */
export function release(id) {
  onRelease.get(id)?.()
  onRelease.delete(id)
  contexts.get(id)?.fiber.dispose()
  contexts.delete(id)
}

export const releaseAll = () => root.fiber.dispose()

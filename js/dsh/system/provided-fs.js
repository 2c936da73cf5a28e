// Runs the file operations of native tools with a plugin's `fs`. `src/plugin/bridge/system/plugin_fs.rs` is the other end.
import native from 'qdsh:native'
import { callback } from '../../host/callbacks.js'
import { hold } from '../../host/methods.js'
import { codec } from '../../node/internal/codecs.js'
import { FsError } from '../../packages/dsh-fs.js'
import { originOf, scopeOf } from '../registration.js'

/** @import { Context } from '../../cordis/context.js' */

/**
 * Whether to show `readText`. A subclass that overrides only `readBytes` must not be bypassed by the method it inherits.
 * @param {object | null} fs
 * @returns {boolean}
 */
function prefersText(fs) {
  if (!fs) return false
  return Object.hasOwn(fs, 'readText') || (!Object.hasOwn(fs, 'readBytes') && prefersText(Object.getPrototypeOf(fs)))
}

/**
 * @param {Context} ctx
 * @param {() => any} service
 */
export default function serve(ctx, service) {
  /** @type {Map<string, object>} The plugin's target objects, keyed by the path that Rust uses for each. */
  const targets = new Map()
  /** @type {Record<string, (fs: any, params: any, signal: AbortSignal) => Promise<unknown>>} */
  const methods = {
    async resolve(fs, { path, cwd }, signal) {
      const target = await fs.resolve(path, { cwd, signal })
      const real = fs.processPath?.(target) ?? target.targetKey
      targets.set(real, target)
      return [real, target.displayPath ?? real]
    },
    async stat(fs, { path }, signal) {
      const info = await fs.stat(targets.get(path), signal)
      return info && { ...info, version: `${info.version}` }
    },
    async read(fs, { path, maxBytes }, signal) {
      const target = targets.get(path)
      return codec('base64').decode(fs.readBytes ? await fs.readBytes(target, signal, maxBytes) : native.encodeUtf8(await fs.readText(target, signal)))
    },
    async show(fs, params, signal) {
      try {
        if (prefersText(fs)) return codec('base64').decode(native.encodeUtf8(await fs.readText(targets.get(params.path), signal)))
      } catch (/** @type {any} */ error) {
        // The built-in tools still show a file that has a few stray bytes.
        if (error?.code !== 'FS_NOT_TEXT') throw error
      }
      return methods.read(fs, params, signal)
    },
    async write(fs, { path, content, expect, policy, denial }, signal) {
      // An `fs` that declares `sandboxMode` enforces the sandbox itself, and its paths may be on another machine.
      if (denial && fs.sandboxMode === undefined) throw new FsError(denial, 'FS_SANDBOX_DENIED')
      return `${(await fs.writeText(targets.get(path), content, expect ?? undefined, signal, policy)).version}`
    },
  }
  const run = callback(originOf(ctx, 'the fs service'), ([method, params], task) => methods[method](service(), params, task.signal))
  return hold('fs.provide', { scope: scopeOf(ctx), serve: run })
}

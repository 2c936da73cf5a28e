// One implementation of `node:path`, for either kind of separator.
import process from '../process.js'
import { string } from './errors.js'

/** @param {boolean} windows */
function createPathModule(windows) {
  const sep = windows ? '\\' : '/'
  const separators = windows ? /[\\/]/ : /\//
  const rootPattern = windows ? /^([\\/]{2}[^\\/]+[\\/]+[^\\/]+|[a-z]:)?([\\/])?/i : /^()(\/)?/
  const lastPattern = windows ? /([^\\/]*)[\\/]*$/ : /([^/]*)\/*$/

  /** Separates the drive or share, and the root, from the rest. @param {string} path */
  function split(path) {
    const [root = '', device = '', slash] = rootPattern.exec(string(path, 'path')) ?? []
    const absolute = Boolean(slash) || device.length > 2
    return { root, device: device.replaceAll('/', sep), absolute, rest: path.slice(root.length) }
  }

  /** @param {string} rest @param {boolean} absolute */
  function segments(rest, absolute) {
    const kept = []
    for (const part of rest.split(separators)) {
      if (part === '' || part === '.') continue
      if (part !== '..') kept.push(part)
      else if (kept.length > 0 && kept.at(-1) !== '..') kept.pop()
      else if (!absolute) kept.push(part)
    }
    return kept
  }

  /** @param {string} path */
  function normalize(path) {
    const { device, absolute, rest } = split(path)
    const body = segments(rest, absolute).join(sep) || (absolute ? '' : '.')
    return device + (absolute ? sep : '') + body + (body && separators.test(rest.slice(-1)) ? sep : '')
  }

  /** @param {string[]} paths */
  function resolve(...paths) {
    let [device, rest] = ['', '']
    for (const path of [process.cwd(), ...paths]) {
      const next = split(path)
      if (device && next.device && next.device.toLowerCase() !== device.toLowerCase()) rest = ''
      device = next.device || device
      rest = next.absolute ? next.rest : rest + sep + next.rest
    }
    return device + sep + segments(rest, true).join(sep)
  }

  /** @param {string} from @param {string} to */
  function relative(from, to) {
    const [start, end] = [split(resolve(from)), split(resolve(to))]
    /** @type {(a: string, b?: string) => boolean} */
    const same = (a, b) => (windows ? a.toLowerCase() === b?.toLowerCase() : a === b)
    if (!same(start.device, end.device)) return resolve(to)
    const [up, down] = [segments(start.rest, true), segments(end.rest, true)]
    let shared = 0
    while (shared < up.length && same(up[shared], down[shared])) shared++
    return [...up.slice(shared).fill('..'), ...down.slice(shared)].join(sep)
  }

  /** @param {string} path */
  function parse(path) {
    const { root, rest } = split(path)
    const last = lastPattern.exec(rest)
    const base = last?.[1] ?? ''
    const dot = base.lastIndexOf('.')
    const ext = dot > 0 && base !== '..' ? base.slice(dot) : ''
    const dir = root + rest.slice(0, Math.max((last?.index ?? 0) - 1, 0))
    return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) }
  }

  /** @param {Partial<ReturnType<typeof parse>>} parts */
  function format({ root = '', dir, base, name = '', ext = '' }) {
    const file = base || name + (ext && !ext.startsWith('.') ? '.' : '') + ext
    return !dir || dir === root ? root + file : dir + sep + file
  }

  /** @param {string} path @param {string} [suffix] */
  function basename(path, suffix) {
    const { base } = parse(path)
    if (suffix === path) return ''
    return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base
  }

  /** @param {string} path */
  function toNamespacedPath(path) {
    if (!windows || !path) return path
    return resolve(path).replace(/^\\\\(?![?.])/, '\\\\?\\UNC\\').replace(/^(?=[a-z]:)/i, '\\\\?\\')
  }

  return {
    sep, delimiter: windows ? ';' : ':', normalize, resolve, relative, parse, format, basename, toNamespacedPath,
    /** @param {string[]} paths */
    join: (...paths) => normalize(paths.filter(path => string(path, 'path')).join(sep)),
    /** @param {string} path */
    isAbsolute: path => split(path).absolute,
    /** @param {string} path */
    dirname: path => parse(path).dir || '.',
    /** @param {string} path */
    extname: path => parse(path).ext,
  }
}

export const posix = createPathModule(false)
export const win32 = createPathModule(true)
for (const path of [posix, win32]) Object.assign(path, { posix, win32 })

// One implementation of `node:path`, for either kind of separator.
import process, { WINDOWS } from '../process.js'
import { string } from './errors.js'

/** A share or a drive, then the separator that makes the path absolute. */
const WINDOWS_ROOT = /^([\\/]{2}[^\\/]+[\\/]+[^\\/]+|[a-z]:)?([\\/])?/i
const DRIVE = /^[a-z]:/i
/** A device's name and a colon, such as `CON:`. */
const RESERVED = /^(?:CON|PRN|AUX|NUL|(?:COM|LPT)[1-9¹²³]):/i

/** @param {boolean} windows */
function createPathModule(windows) {
  const sep = windows ? '\\' : '/'
  const separators = windows ? /[\\/]/ : /\//
  const rootPattern = windows ? WINDOWS_ROOT : /^()(\/)?/
  const lastPattern = windows ? /([^\\/]*)[\\/]*$/ : /([^/]*)\/*$/
  /** @type {(a: string, b?: string) => boolean} */
  const same = (a, b) => (windows ? a.toLowerCase() === b?.toLowerCase() : a === b)

  /** Separates the drive or share, and the root, from the rest. @param {string} path */
  function split(path) {
    const [root = '', device = '', slash] = rootPattern.exec(string(path, 'path')) ?? []
    if (device.length <= 2) return { root, device, absolute: Boolean(slash), rest: path.slice(root.length) }
    const [server, share] = device.slice(2).split(/[\\/]+/)
    // After `\\.\` or `\\?\` comes a device, not a share, and `..` can leave it.
    if (server === '.' || server === '?') return { root, device: `\\\\${server}`, absolute: true, rest: path.slice(4) }
    return { root, device: `\\\\${server}\\${share}`, absolute: true, rest: path.slice(root.length) }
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

  /** @param {string} rest @param {boolean} absolute @param {string} path The whole path, whose final separator is kept. */
  function tidy(rest, absolute, path) {
    const body = segments(rest, absolute).join(sep) || (absolute ? '' : '.')
    return (absolute ? sep : '') + body + (body && separators.test(path.slice(-1)) ? sep : '')
  }

  /** @param {string} path */
  function normalize(path) {
    const { root, device, absolute, rest } = split(path)
    if (!windows || root) return device + tidy(rest, absolute, path)
    // A relative path gets `.\` in front if Windows could read its start as a drive or a device.
    const [reserved] = RESERVED.exec(path) ?? []
    if (reserved) return `.\\${reserved}${tidy(path.slice(reserved.length), false, path)}`
    const body = tidy(path, false, path)
    return DRIVE.test(body) || (path !== ':' && /:([\\/]|$)/.test(path)) ? `.\\${body}` : body
  }

  /** @param {string[]} paths */
  function join(...paths) {
    const parts = paths.filter(path => string(path, 'path'))
    // Only the first part can start a share's name.
    const mayNameShare = !windows || /^[\\/]{2}[^\\/]/.test(parts[0] ?? '')
    return normalize(mayNameShare ? parts.join(sep) : parts.join(sep).replace(/^[\\/]+/, sep))
  }

  /** Windows keeps a working directory for each drive. @param {string} drive */
  function workingDirectory(drive) {
    const folder = (drive && process.env[`=${drive}`]) || process.cwd()
    return drive && folder[2] === '\\' && !same(drive, folder.slice(0, 2)) ? `${drive}\\` : folder
  }

  /** @param {string[]} paths */
  function resolve(...paths) {
    let [device, absolute, rest] = ['', false, '']
    for (let at = paths.length - 1; at >= -1 && !(absolute && (device || !windows)); at--) {
      const next = split(at < 0 ? workingDirectory(device) : paths[at])
      if (device && next.device && !same(device, next.device)) continue
      device ||= next.device
      if (!absolute) [absolute, rest] = [next.absolute, next.rest + sep + rest]
    }
    return device + (absolute ? sep : '') + segments(rest, absolute).join(sep)
  }

  /** @param {string} from @param {string} to */
  function relative(from, to) {
    const [up, down] = [from, to].map(path => resolve(path).split(sep).filter(Boolean))
    let shared = 0
    while (shared < up.length && same(up[shared], down[shared])) shared++
    if (windows && shared === 0 && up.length > 0 && down.length > 0) return resolve(to)
    return [...up.slice(shared).fill('..'), ...down.slice(shared)].join(sep)
  }

  /** @param {string} path */
  function parse(path) {
    const { root } = split(path)
    const rest = path.slice(root.length)
    const last = lastPattern.exec(rest)
    const base = last?.[1] ?? ''
    const ext = extensionOf(base)
    const dir = root + rest.slice(0, Math.max((last?.index ?? 0) - 1, 0))
    return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) }
  }

  /** @param {Partial<ReturnType<typeof parse>>} parts */
  function format({ root = '', dir, base, name = '', ext = '' }) {
    const file = base || name + (ext && !ext.startsWith('.') ? '.' : '') + ext
    return !dir || dir === root ? root + file : dir + sep + file
  }

  /** Unlike the `base` of `parse`, this may be the name of a share. @param {string} path @param {string} [suffix] */
  function basename(path, suffix) {
    const base = lastPattern.exec(string(path, 'path').slice(windows && DRIVE.test(path) ? 2 : 0))?.[1] ?? ''
    if (suffix === path) return ''
    return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base
  }

  /** @param {string} path */
  function toNamespacedPath(path) {
    if (!windows || !path || typeof path !== 'string') return path
    const absolute = resolve(path)
    if (absolute.length <= 2) return path
    return absolute.replace(/^\\\\(?![?.])/, '\\\\?\\UNC\\').replace(/^(?=[a-z]:\\)/i, '\\\\?\\')
  }

  return {
    sep, delimiter: windows ? ';' : ':', normalize, join, resolve, relative, parse, format, basename, toNamespacedPath,
    /** @param {string} path */
    isAbsolute: path => split(path).absolute,
    /** @param {string} path */
    dirname: path => parse(path).dir || '.',
    /** @param {string} path */
    extname: path => extensionOf(basename(path)),
  }
}

/** @param {string} name */
function extensionOf(name) {
  const dot = name.lastIndexOf('.')
  return dot > 0 && name !== '..' ? name.slice(dot) : ''
}

export const posix = createPathModule(false)
export const win32 = createPathModule(true)
for (const path of [posix, win32]) Object.assign(path, { posix, win32 })

/** The module for this system. */
export const paths = WINDOWS ? win32 : posix

/** Whether `inner` is `folder` or is inside it, going by their names. @param {string} folder @param {string} inner */
export function isInside(folder, inner) {
  const way = paths.relative(folder, inner)
  return !paths.isAbsolute(way) && way.split(paths.sep)[0] !== '..'
}

import native from 'qdsh:native'
import { URL, URLSearchParams } from '../globals/url.js'
import { coded, wrongType } from './internal/errors.js'
import { lazyClass, lazyFunctions } from './internal/lazy.js'
import { WINDOWS } from './process.js'

/** @param {URL} url */
function toWindowsPath({ hostname, pathname }) {
  if (/%2f|%5c/i.test(pathname)) throw coded('ERR_INVALID_FILE_URL_PATH', 'A file URL must have no encoded \\ or /')
  const path = decodeURIComponent(pathname.replaceAll('/', '\\'))
  if (hostname) return `\\\\${native.domainToUnicode(hostname)}${path}`
  if (!/^\\[a-z]:/i.test(path)) throw coded('ERR_INVALID_FILE_URL_PATH', 'A file URL must have a drive or a host')
  return path.slice(1)
}

/** @param {string | URL} input @param {{ windows?: boolean }} [options] */
function fileURLToPath(input, options) {
  const url = typeof input === 'string' ? new URL(input) : input
  if (!(url instanceof URL)) throw wrongType('path', 'a string or a URL', url)
  if (url.protocol !== 'file:') throw coded('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file')
  if (options?.windows ?? WINDOWS) return toWindowsPath(url)
  if (url.hostname) throw coded('ERR_INVALID_FILE_URL_HOST', 'A file URL must have no host')
  if (/%2f/i.test(url.pathname)) throw coded('ERR_INVALID_FILE_URL_PATH', 'A file URL must have no encoded /')
  return decodeURIComponent(url.pathname)
}

/** @param {string} path */
const escaped = path => path.replace(/[%\\?#\s]/g, encodeURIComponent)

/** @param {string} path @param {{ windows?: boolean }} [options] */
function pathToFileURL(path, options) {
  const { posix, win32 } = native.load('node:path')
  if (!(options?.windows ?? WINDOWS)) {
    const absolute = posix.resolve(path)
    return new URL(`file://${escaped(absolute)}${path.endsWith('/') && absolute !== '/' ? '/' : ''}`)
  }
  const absolute = win32.resolve(path).replace(/^\\\\\?\\UNC\\/, '\\\\').replace(/^\\\\\?\\/, '').replaceAll('\\', '/')
  const slash = /[\\/]$/.test(path) && !absolute.endsWith('/') ? '/' : ''
  // A share's server is the URL's host.
  return new URL(`file:${absolute.startsWith('//') ? '' : '///'}${escaped(absolute.replace(/^\/(?!\/)/, ''))}${slash}`)
}

export default {
  URL,
  URLSearchParams,
  Url: lazyClass('internal/legacy-url.js', 'Url'),
  ...lazyFunctions('internal/legacy-url.js', 'parse format resolve urlToHttpOptions'),
  fileURLToPath,
  pathToFileURL,
  domainToASCII: native.domainToAscii,
  domainToUnicode: native.domainToUnicode,
}

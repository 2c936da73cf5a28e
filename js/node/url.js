import native from 'qdsh:native'
import { URL, URLSearchParams } from '../globals/url.js'
import { coded, wrongType } from './internal/errors.js'

/** @param {string | URL} input */
function fileURLToPath(input) {
  const url = typeof input === 'string' ? new URL(input) : input
  if (!(url instanceof URL)) throw wrongType('path', 'a string or a URL', url)
  if (url.protocol !== 'file:') throw coded('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file')
  if (url.hostname) throw coded('ERR_INVALID_FILE_URL_HOST', 'A file URL must have no host')
  if (/%2f/i.test(url.pathname)) throw coded('ERR_INVALID_FILE_URL_PATH', 'A file URL must have no encoded /')
  return decodeURIComponent(url.pathname)
}

/** @param {string} path */
function pathToFileURL(path) {
  const absolute = native.load('node:path').resolve(path)
  const slash = path.endsWith('/') && absolute !== '/' ? '/' : ''
  return new URL(`file://${absolute.replace(/[%\\?#\s]/g, encodeURIComponent)}${slash}`)
}

export default {
  URL,
  URLSearchParams,
  fileURLToPath,
  pathToFileURL,
  domainToASCII: native.domainToAscii,
  domainToUnicode: native.domainToUnicode,
}

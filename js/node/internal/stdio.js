// The `stdio` option of `node:child_process`. A command always gets pipes, and what belongs elsewhere is copied there.
import native from 'qdsh:native'
import { unsupported } from './errors.js'
import * as files from './fs-files.js'

/** @typedef {'pipe' | 'ignore' | number | { on: Function, pipe: Function, write?: Function }} Route A number is a descriptor of this process. */

/** Where each of a command's three streams goes. @param {any} stdio @returns {Route[]} */
export function routesOf(stdio) {
  const given = typeof stdio === 'string' ? [stdio, stdio, stdio] : (stdio ?? [])
  if (given.slice(3).some((/** @type {unknown} */ extra) => extra && extra !== 'ignore' && extra !== 'ipc')) throw unsupported('A fourth stream in stdio')
  return [0, 1, 2].map(fd => {
    const route = given[fd] === 'inherit' ? fd : (given[fd]?.fd ?? given[fd] ?? 'pipe')
    // A plugin has no stdin to pass on.
    if (route === 0 && !native.program) return 'ignore'
    if (route === 'overlapped') return 'pipe'
    if (route === 'pipe' || route === 'ignore' || typeof route === 'number' || typeof route.on === 'function') return route
    throw unsupported(`The stdio ${route}`)
  })
}

/** Writes a command's output to a descriptor. @param {number} fd @param {Uint8Array} bytes */
export function writeOutput(fd, bytes) {
  if (fd <= 2 && !native.program) native.print(native.decodeOutput(bytes))
  else files.write(fd, bytes)
}

/** Returns the stream if the plugin is to read it. @param {any} stream @param {Route} route */
export function routeOutput(stream, route) {
  if (route === 'pipe') return stream
  if (typeof route === 'object') stream.pipe(route, { end: false })
  else if (typeof route === 'number' && route <= 2 && !native.program) stream.setEncoding('utf8').on('data', native.print)
  else if (typeof route === 'number') {
    // The caller may close its descriptor as soon as the command has started.
    const fd = route > 2 ? native.dup(route) : route
    stream.on('data', (/** @type {Uint8Array} */ bytes) => files.write(fd, bytes)).on('close', () => fd > 2 && files.close(fd))
  }
  stream.resume()
  return null
}

/** Returns the stream if the plugin is to write it. @param {any} stream @param {Route} route */
export function routeInput(stream, route) {
  if (route === 'pipe') return stream
  const isFile = typeof route === 'number' && route > 0
  const source = isFile ? native.load('node:fs').createReadStream(null, { fd: native.dup(route) }) : route || native.load('node:process').stdin
  // A command may end without reading its input.
  source.pipe(stream.on('error', () => {}))
  if (isFile) stream.on('close', () => source.destroy())
  return null
}

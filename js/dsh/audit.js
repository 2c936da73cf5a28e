// Finds the APIs and services that a config row's plugin needs and qdsh does not have. Loaded only for a check, or to
// explain a failure.
import native from 'qdsh:native'
import { FiberState } from '../cordis/fiber.js'
import { placeOf } from '../host/errors.js'
import { unsupportedUses, stubs } from '../host/unsupported.js'
import { withDescendants, started } from './rows.js'

const { existsSync, readFileSync } = native.load('node:fs')
const { dirname, join } = native.load('node:path')

/**
 * Finds where a plugin uses the services that it is waiting for. The plugin has not started, so this searches its source.
 * @param {string} entry
 * @param {string[]} services
 */
export function describeWait(entry, services) {
  const { files } = native.importedFrom(entry)
  /** @type {Map<string, string>} */
  const places = new Map()
  for (const file of files) {
    for (const [index, line] of readFileSync(file, 'utf8').split('\n').entries()) {
      for (const service of services.filter(name => line.includes(name))) {
        const [, member] = /^\??\.(\w+)\(/.exec(line.slice(line.lastIndexOf(service) + service.length)) ?? []
        if (member && !places.has(`${service}.${member}`)) places.set(`${service}.${member}`, `${file}:${index + 1}`)
      }
    }
  }
  const uses = [...places].map(([member, place]) => `${place} uses ${member}`)
  return { services, uses: uses.length > 0 ? uses : files.slice(0, 1).map(file => `${file} injects it`) }
}

/**
 * The index of the row that caused an error: one whose entry file is in the stack trace, or else one that imports a file in it.
 * @param {Error} error
 */
function rowOfError({ stack = '' }) {
  const modules = started.map(({ file }) => native.importedFrom(file).files)
  const [entered, imported] = [1, Infinity].map(depth => modules.findIndex(files => files.slice(0, depth).some(file => stack.includes(file))))
  return entered < 0 ? imported : entered
}

/**
 * The `package.json` of the row's package, if it declares browser-side code (`dsh.client`).
 * @param {string} name
 * @param {string} file
 */
function browserManifests(name, file) {
  let folder = dirname(file)
  while (folder !== dirname(folder) && !existsSync(join(folder, 'package.json'))) folder = dirname(folder)
  const manifest = join(folder, 'package.json')
  const declared = !/^[./]/.test(name) && existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8').trim())
  return declared?.dsh?.client && declared.name === name ? [{ manifest }] : []
}

/** @param {number} row */
export function audit(row) {
  const { name, file, fiber } = started[row]
  const used = [...unsupportedUses].filter(([, { error }]) => rowOfError(error) === row).map(([, { member, error }]) => ({ member, place: placeOf(error) ?? file }))
  const imported = native.importedFrom(file).names.flatMap(([place, module, name]) => {
    const member = stubs.get(native.load(module)[name])
    return member && !used.some(use => use.member.startsWith(member)) ? [{ member, place }] : []
  })
  const awaited = new Set(withDescendants(fiber).flatMap(inner => (inner.state === FiberState.PENDING ? inner.missing : [])))
  return [
    ...used.map(gap => ({ used: gap })),
    ...imported.map(gap => ({ imported: gap })),
    ...(awaited.size > 0 ? [{ waiting: describeWait(file, [...awaited]) }] : []),
    ...browserManifests(name, file).map(gap => ({ browser: gap })),
  ]
}

// Finds the APIs and services that a config row's plugin needs and qdsh does not have. Loaded only for a check, or to
// explain a failure.
import native from 'qdsh:native'
import { FiberState, withDescendants } from '../cordis/fiber.js'
import { messageOf, placeOf } from '../host/errors.js'
import { call } from '../host/methods.js'
import { unsupportedUses, stubs } from '../host/unsupported.js'
import { unheardBy } from './notices.js'
import { SERVICES } from './platform.js'
import { browserHalf, started } from './rows.js'
import { replacedMembers } from './sharing.js'
import { isTestedFor, missingMembers } from './stubs.js'

const { existsSync, readFileSync } = native.load('node:fs')
const { isAbsolute, join } = native.load('node:path')

/** @type {Map<string, ReturnType<typeof native.importedFrom>>} */
const graphs = new Map()

/** @param {string} file */
function importedFrom(file) {
  const graph = graphs.get(file) ?? native.importedFrom(file)
  graphs.set(file, graph)
  return graph
}

/** @param {string} entry Returns the files that it imports, less those of its dependencies, which may be very large. */
function ownFiles(entry) {
  const depth = (/** @type {string} */ file) => file.split('node_modules').length
  return importedFrom(entry).files.filter(file => depth(file) <= depth(entry))
}

/**
 * Finds where a plugin uses the services that it is waiting for. The plugin has not started, so this searches its source.
 * @param {string} entry
 * @param {string[]} services
 */
export function describeWait(entry, services) {
  const files = ownFiles(entry)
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
  const modules = started.map(({ entry: { file } }) => (file ? importedFrom(file).files : []))
  const [entered, imported] = [1, Infinity].map(depth => modules.findIndex(files => files.slice(0, depth).some(file => stack.includes(file))))
  return entered < 0 ? imported : entered
}

/**
 * Why each import that `entry` needs cannot be found. Loading stops at the first, so this follows the others. It must
 * run before `importedFrom`, which knows only the imports that have been resolved.
 * @param {string} entry
 */
function unresolvedFrom(entry) {
  const [modules, causes] = [new Set([entry]), new Set()]
  for (const module of modules) {
    for (const specifier of isAbsolute(module) ? call('loader.imports', module) : []) {
      try {
        modules.add(native.resolve(specifier, module, 'import'))
      } catch (error) {
        // dsh's modules link even if qdsh lacks them, and are reported by their names.
        if (!specifier.startsWith('@deepseek-ai/')) causes.add(messageOf(error))
      }
    }
  }
  return [...causes]
}

/**
 * The calls in these files of members that the services lack. A file that tests for a member can do without it.
 * @param {string[]} files
 */
function missingCalls(files) {
  for (const { module } of Object.values(SERVICES)) native.load(`qdsh:dsh/services/${module}.js`)
  const missing = new Set(missingMembers.map(names => names.join('.')))
  return files.flatMap(file => {
    const source = readFileSync(file, 'utf8')
    // As in `ctx.agents.resume(` and `ctx.get('agents')?.resume(`.
    return [...source.matchAll(/\b(\w+)(?:['"]\))?\??\.(\w+)\(/g)]
      .filter(([, service, member]) => missing.has(`${service}.${member}`) && !isTestedFor(file, member))
      .map(({ 1: service, 2: member, index }) => ({ member: `${service}.${member}`, place: `${file}:${source.slice(0, index).split('\n').length}` }))
  })
}

/** @param {string} folder A package. node-gyp builds one from `binding.gyp`, and napi-rs from the key `napi` of its manifest. */
function isAddon(folder) {
  const manifest = join(folder, 'package.json')
  return existsSync(join(folder, 'binding.gyp')) || (existsSync(manifest) && /"napi"\s*:\s*\{/.test(readFileSync(manifest, 'utf8')))
}

/** @param {string[]} files Returns the packages among them that have a native addon. A plugin often catches that error. */
function nativeAddons(files) {
  const packages = new Map(files.map(file => /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(file) ?? []).map(([folder, name]) => [folder, name]))
  return [...packages].flatMap(([folder, name]) => (folder && isAddon(folder) ? [name] : []))
}

/** @param {number} row */
export function audit(row) {
  const { entry, failure } = started[row]
  const { file, fiber } = entry
  if (!file) return []
  const unresolved = failure ? unresolvedFrom(file) : []
  if (failure) graphs.delete(file)
  const { files, names } = importedFrom(file)
  /** @param {{ member: string, error: Error }[]} uses */
  const own = uses => uses.filter(({ error }) => rowOfError(error) === row).map(({ member, error }) => ({ member, place: placeOf(error) ?? file }))
  const used = own([...unsupportedUses.values()])
  const isNew = (/** @type {{ member: string }} */ { member }) => !used.some(use => use.member.startsWith(member))
  const imported = names.flatMap(([place, module, name]) => {
    const member = stubs.get(native.load(module)[name])
    return member ? [{ member, place }] : []
  })
  const awaited = new Set((fiber ? withDescendants(fiber) : []).flatMap(inner => (inner.state === FiberState.PENDING ? inner.missing : [])))
  return [
    ...unresolved.map(gap => ({ unresolved: gap })),
    ...used.map(gap => ({ used: gap })),
    ...imported.filter(isNew).map(gap => ({ imported: gap })),
    ...nativeAddons(files).map(name => ({ imported: { member: `the native addon of ${name}`, place: file } })),
    ...missingCalls(ownFiles(file)).filter(isNew).map(gap => ({ called: gap })),
    ...own([...replacedMembers].map(([member, error]) => ({ member, error }))).map(gap => ({ replaced: gap })),
    ...unheardBy(entry).map(({ place, event }) => ({ unheard: { place, event } })),
    ...(awaited.size > 0 ? [{ waiting: describeWait(file, [...awaited]) }] : []),
    ...browserHalf(entry).map(gap => ({ browser: gap })),
  ]
}

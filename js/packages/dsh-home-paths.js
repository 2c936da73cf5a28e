// `@deepseek-ai/dsh-home-paths`: where dsh and its plugins keep their files.
import fs from '../node/fs.js'
import { paths } from '../node/internal/path.js'
import os from '../node/os.js'
import process from '../node/process.js'

export const DSH_HOME_DIR_NAME = '.dsh'
export const DSH_HOME_ENV = 'DSH_HOME'
export const DEFAULT_DSH_HOME_DISPLAY = `~/${DSH_HOME_DIR_NAME}`
export const AGENTS_HOME_DIR_NAME = '.agents'
export const AGENTS_HOME_ENV = 'DSH_AGENTS_HOME'
export const DEFAULT_AGENTS_HOME_DISPLAY = `~/${AGENTS_HOME_DIR_NAME}`

/** @param {string} path */
export const expandHomePath = path => (/^~($|[/\\])/.test(path) ? paths.join(os.homedir(), path.slice(2)) : path)

/** A folder in the user's home that a variable can move. @param {string} name @param {string} variable */
function homeFolder(name, variable) {
  const usual = () => paths.join(os.homedir(), name)
  return {
    usual,
    /** @param {string} [configured] @param {Record<string, string | undefined>} [env] */
    resolve: (configured, { [variable]: set } = process.env) => paths.resolve(expandHomePath(configured ?? (set?.trim() ? set : usual()))),
    /** @param {string} path */
    display: path => (path === paths.resolve(usual()) ? `~/${name}` : `$${variable}`),
  }
}

export const { usual: defaultDshHome, resolve: resolveDshHome, display: dshHomeDisplay } = homeFolder(DSH_HOME_DIR_NAME, DSH_HOME_ENV)
export const { usual: defaultAgentsHome, resolve: resolveAgentsHome, display: agentsHomeDisplay } = homeFolder(AGENTS_HOME_DIR_NAME, AGENTS_HOME_ENV)

/** @param {string[]} segments */
export const dshHomePath = (...segments) => paths.join(resolveDshHome(), ...segments)

/** @param {string | { dshHome?: string }} [first] @param {string[]} segments */
export const dshCachePath = (first = {}, ...segments) =>
  typeof first === 'string' ? dshHomePath('cache', first, ...segments) : paths.join(resolveDshHome(first.dshHome), 'cache', ...segments)

/** The real path of a file that need not exist yet. @param {string} path @returns {Promise<string>} */
export async function canonicalizeWatchPath(path) {
  const whole = paths.resolve(path)
  try {
    return fs.realpathSync(whole)
  } catch (/** @type {any} */ error) {
    if (error.code !== 'ENOENT' || paths.dirname(whole) === whole) throw error
    return paths.join(await canonicalizeWatchPath(paths.dirname(whole)), paths.basename(whole))
  }
}

// `@deepseek-ai/dsh-app-boot`: where profiles are. The rest of it starts dsh, which means nothing here.
import fs from '../node/fs.js'
import { paths } from '../node/internal/path.js'
import { resolveDshHome } from './dsh-home-paths.js'

export const PROFILES_DIR = 'profiles'
export const PROFILE_PATCH_FILENAME = 'cordis.patch.yml'

/** @param {string} name */
export function resolveProfileDir(name, home = resolveDshHome()) {
  if (/^(\.{0,2}|node_modules)$|[/\\]/.test(name)) throw new TypeError(`${JSON.stringify(name)} cannot be the name of a profile`)
  return paths.join(home, PROFILES_DIR, name)
}

/** @param {string} owner Who asks, for the message. @param {string} folder */
export function readProfileManifest(owner, folder) {
  const file = paths.join(folder, 'package.json')
  try {
    return JSON.parse(String(fs.readFileSync(file, 'utf8')).trim())
  } catch (cause) {
    throw new Error(`${owner}: cannot read ${file}: ${/** @type {Error} */ (cause).message}`, { cause })
  }
}

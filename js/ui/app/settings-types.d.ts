// The responses of the routes in src/serve/web/settings and src/serve/web/inspect.rs.

interface Provider {
  api?: string
  baseURL?: string
  apiKeyEnv?: string
  models?: { id: string }[]
}

interface KeyInfo {
  name: string
  source: 'environment' | 'file' | null
  /** The `.env` file that it comes from. */
  dotenv: string | null
  /** The default model needs it, and it is not set. */
  isMissing: boolean
  servers: string[]
}

interface Default<Value = string> {
  value: Value
  choices: string[]
  fault: string | null
}

/** Its value is null if the permissions in force have no name. */
interface DefaultPermission extends Default<string | null> {
  inForce: { sandbox: string; approval: 'ask' | 'never' } | null
  /** The mode that the default preset allows, if that is less. */
  narrowedTo: string | null
  setBy: { variable: string; file: string | null } | null
}

interface SettingsInfo {
  file: string
  /** Why the files do not load. The rest then describes the configuration from before. */
  fault: string | null
  keys: KeyInfo[]
  keysFault: string | null
  providers: Record<string, Provider>
  defaults: { model: Default; preset: Default; permission: DefaultPermission; askAboveCost: number | null }
}

interface Edit {
  path: string[]
  value: unknown
}

/** Fetches the settings again and shows them. */
type Reload = () => Promise<SettingsInfo>

interface NamedItem {
  name: string
  description: string | null
  origin: string
  isDefault?: boolean
  fault?: string | null
}

interface RowInfo {
  id: string
  name: string
  group: string | null
  inPreset: boolean
  disabled: boolean
  inert: string | null
  /** Each is a role and a place, such as `home /a/cordis.patch.yml:3`. */
  layers: string[]
  values: { path: string; value: unknown; layer: string; expression: string | null }[]
}

interface Inspection {
  workspace: string
  preset: string | null
  editFault: string | null
  startFault: string | null
  warnings: string[]
  presets: NamedItem[]
  skills: NamedItem[]
  skillFaults: string[]
  rows: RowInfo[]
  routes: { kind: string; path: string; plugin: string }[]
}

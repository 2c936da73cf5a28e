import native from 'qdsh:native'
import { lazyFunctions } from './internal/lazy.js'
import process, { WINDOWS } from './process.js'

const facts = native.systemFacts()

function tmpdir() {
  const { TMPDIR, TMP, TEMP, SystemRoot, windir } = process.env
  if (WINDOWS) return (TEMP || TMP || `${SystemRoot || windir}\\temp`).replace(/(?<=[^:])\\$/, '')
  return (TMPDIR || TMP || TEMP || '/tmp').replace(/(?<=.)\/$/, '')
}

export default {
  EOL: WINDOWS ? '\r\n' : '\n',
  devNull: WINDOWS ? '\\\\.\\nul' : '/dev/null',
  constants: { signals: native.processFacts().signals, errno: facts.errno },
  tmpdir,
  ...lazyFunctions('internal/machine.js', 'cpus networkInterfaces'),
  userInfo: () => native.userInfo(),
  totalmem: () => native.systemLoad().totalMemory,
  freemem: () => native.systemLoad().freeMemory,
  loadavg: () => native.systemLoad().averages,
  uptime: () => native.systemLoad().uptime,
  homedir: () => process.env[WINDOWS ? 'USERPROFILE' : 'HOME'] || facts.home,
  platform: () => process.platform,
  arch: () => process.arch,
  type: () => facts.type,
  hostname: () => facts.hostname,
  release: () => facts.release,
  version: () => facts.version,
  machine: () => facts.machine,
  availableParallelism: () => facts.cores,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] ? 'LE' : 'BE'),
}

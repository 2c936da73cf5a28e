import native from 'qdsh:native'
import process from './process.js'

const facts = native.systemFacts()

function tmpdir() {
  const { TMPDIR, TMP, TEMP } = process.env
  return (TMPDIR || TMP || TEMP || '/tmp').replace(/(?<=.)\/$/, '')
}

export default {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { signals: native.processFacts().signals, errno: facts.errno },
  tmpdir,
  homedir: () => process.env.HOME || facts.home,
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

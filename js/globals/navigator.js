import native from 'qdsh:native'
import process from '../node/process.js'

const { type, machine, cores } = native.systemFacts()

export const navigator = Object.freeze({
  hardwareConcurrency: cores,
  language: 'en-US',
  languages: Object.freeze(['en-US']),
  platform: process.platform === 'win32' ? 'Win32' : process.platform === 'darwin' ? 'MacIntel' : `${type} ${machine}`,
  userAgent: `Node.js/${Number.parseInt(process.versions.node)}`,
})

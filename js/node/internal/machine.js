// The parts of `node:os` that few plugins use.
import native from 'qdsh:native'
import process from '../process.js'
import { readFile } from './fs-files.js'

/** In the order of `/proc/stat`, which counts in hundredths of a second. */
const TIMES = ['user', 'nice', 'sys', 'idle', 'iowait', 'irq']

export function cpus() {
  const [info, stat] = ['cpuinfo', 'stat'].map(name => (process.platform === 'linux' ? readFile(`/proc/${name}`, 'utf8') : ''))
  const model = /^model name\s*: (.*)$/m.exec(info)?.[1] ?? 'unknown'
  const speed = Math.round(Number(/^cpu MHz\s*: (.*)$/m.exec(info)?.[1] ?? 0))
  const lines = stat.match(/(?<=^cpu\d+ ).*/gm) ?? Array.from({ length: native.systemFacts().cores }, () => '')
  return lines.map((/** @type {string} */ line) => {
    const counts = line.split(' ')
    const times = TIMES.map((name, index) => [name, Number(counts[index] ?? 0) * 10]).filter(([name]) => name !== 'iowait')
    return { model, speed, times: Object.fromEntries(times) }
  })
}

export function networkInterfaces() {
  /** @type {Record<string, object[]>} */
  const interfaces = {}
  for (const { name, ...address } of native.addresses()) (interfaces[name] ??= []).push(address.family === 'IPv6' ? { ...address, scopeid: 0 } : address)
  return interfaces
}

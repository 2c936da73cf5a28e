// `@deepseek-ai/dsh-native-command`, as plugins import it.
import native from 'qdsh:native'

/** Runs a program with no shell. It rejects with `code`, `stdout` and `stderr`. @type {(program: string, args: string[], signal?: AbortSignal) => Promise<{ stdout: string, stderr: string }>} */
export const runNativeCommand = (program, args, signal) =>
  native.load('node:util').promisify(native.load('node:child_process').execFile)(program, [...args], { signal, windowsHide: true })

// The server's error messages, as the page shows them.
import { plainOutput } from '../page/format.js'
import { translate } from './server-text.js'
import { localized } from './text.js'

/** By the numbers that Linux and macOS share. @type {Record<string, string>} */
const ENGLISH_CAUSES = {
  1: 'permission is denied', 2: 'there is no such file or folder', 13: 'permission is denied', 20: 'it is not a folder',
  21: 'it is a folder', 24: 'too many files are open', 27: 'the file is too large', 28: 'the disk is full', 30: 'the disk is read-only',
}

const causes = localized(ENGLISH_CAUSES, {
  1: '没有权限', 2: '文件或文件夹不存在', 13: '没有权限', 20: '不是文件夹',
  21: '这是一个文件夹', 24: '打开的文件太多', 27: '文件太大', 28: '磁盘已满', 30: '磁盘是只读的',
})

/** @param {string} message */
export function explain(message) {
  const plain = plainOutput(message).replace(/([A-Z][\w /-]*) \(os error (\d+)\)/g, (_, cause, number) => causes()[number] ?? cause.toLowerCase())
  return translate(plain)
}

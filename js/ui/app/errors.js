// The server's error messages, as the page shows them.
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

/** The server writes English. These are the messages that everyday use meets. */
const translations = localized(/** @type {[RegExp, string][]} */ ([]), [
  [/cannot use (.+) as the workspace: /, '无法把 $1 用作工作区：'],
  [/it is not a folder/, '不是文件夹'],
  [/there is no session (`.+?`)[^]*/, '没有会话 $1。'],
  [/there is no run (`.+?`)[^]*/, '没有运行 $1。'],
  [/there is no command or skill (\/[^\s;]*)/, '没有命令或技能 $1'],
  [/; did you mean (.+)\?/, '，是不是想输入 $1？'],
  [/there is no permission preset (`.+?`)/, '没有权限预设 $1'],
  [/there is no preset (`.+?`)/, '没有预设 $1'],
  [/; \/help lists them/, '，输入 /help 查看全部。'],
  [/(\/\S+) takes nothing more/, '$1 后面不能再跟内容'],
  [/the session (`.+?`) is in use/, '会话 $1 正被另一个进程使用'],
  [/end the chat or close the page that has it open/, '结束打开它的对话，或关闭相应的页面'],
  [/name a model/, '请填写模型名称'],
  [/^Attached /, '已附上 '],
  [/(@\S+) is not a file, so it is sent as text\./, '$1 不是文件，已作为文字发送。'],
  [/^exit code: /, '退出码：'],
  [/^timed out after /, '超时：'],
  [/^Stopped\.$/, '已停止。'],
  [/nothing is waiting for that answer/, '这个请求已经回答过，或已被取消。'],
  [/^(\s*)fix: /m, '$1解决办法：'],
  [/choose one of: /, '可选：'],
])

/** @param {string} message */
export function explain(message) {
  const plain = message.replace(/([A-Z][\w /-]*) \(os error (\d+)\)/g, (_, cause, number) => causes()[number] ?? cause.toLowerCase())
  return translations().reduce((text, [english, translated]) => text.replace(english, translated), plain)
}

// The slash commands that the page carries out itself. The server has all the others.
import { el } from '../page/render.js'
import { localized } from './text.js'

/** @typedef {Record<string, (input: string) => unknown>} OwnCommands */

/** The hint and the description of each. @type {Record<string, [string, string]>} */
const ENGLISH = {
  help: ['', 'List the commands and skills'],
  new: ['', 'Start a new session'],
  resume: ['[words]', 'Find a stored session'],
  model: ['[name]', 'Show the models, or change to one'],
  preset: ['[id]', 'Show the presets, or choose one before the first message'],
  fork: ['', 'Go on in a copy of this session'],
  rename: ['[title]', 'Give this session a title'],
  delete: ['', 'Delete this session'],
}

/** The server describes its commands in English, so the built-in ones are here too. */
const usages = localized(ENGLISH, {
  help: ['', '列出命令和技能'],
  new: ['', '开始新会话'],
  resume: ['[关键词]', '查找已保存的会话'],
  model: ['[名称]', '查看或更换模型'],
  preset: ['[预设]', '查看预设，或在第一条消息之前选择'],
  fork: ['', '在这个会话的副本中继续'],
  rename: ['[标题]', '给这个会话起个标题'],
  delete: ['', '删除这个会话'],
  undo: ['[unchanged]', '撤销上一轮对文件的改动'],
  diff: ['', '查看这个会话对文件的改动'],
  cost: ['', '查看已用的 token 和费用'],
  context: ['', '查看上下文的构成'],
  compact: ['[要保留的内容]', '把对话压缩成摘要'],
  plan: ['[off | 任务]', '进入或退出计划模式'],
  goal: ['[目标]', '设定或管理长期目标'],
  permission: ['[名称]', '查看或更改权限'],
  reminders: ['[delete 编号]', '查看这个会话的提醒，或删除一个'],
  cordis: ['[stop]', '查看或停止这个会话里编写的插件'],
})

const takesNothing = localized((/** @type {string} */ name) => `/${name} takes nothing more`, name => `/${name} 后面不能再跟内容`)

/** @param {string} line */
export const isCommand = line => /^\s*[/!]/.test(line)

/** @param {string} line */
export function splitCommand(line) {
  const [, name = '', input = ''] = /^\/(\S+)\s*(.*)$/s.exec(line.trim()) ?? []
  return { name: name.toLowerCase(), input }
}

/** The page's commands and then the server's, in the page's language. @param {OwnCommands} own @param {Menu} [menu] @returns {Usage[]} */
export function allCommands(own, menu) {
  const served = (menu?.choices?.commands ?? []).filter(({ name }) => !Object.hasOwn(own, name))
  return [...Object.keys(own).map(name => ({ name, hint: '', description: '' })), ...served].map(usage => {
    const isKnown = Object.hasOwn(own, usage.name) || (Object.hasOwn(usages(), usage.name) && !Object.hasOwn(ENGLISH, usage.name))
    const [hint, description] = isKnown ? usages()[usage.name] : [usage.hint, usage.description]
    return { name: usage.name, hint, description }
  })
}

/** What carries `line` out, if it is one of `own`. @param {OwnCommands} own @param {string} line */
export function ownCommand(own, line) {
  const { name, input } = splitCommand(line)
  if (!Object.hasOwn(own, name)) return undefined
  return async () => {
    if (input && !ENGLISH[name][0]) throw new Error(takesNothing()(name))
    await own[name](input)
  }
}

/** @param {string[]} names @param {string} [current] @returns {CommandReport} */
export const listReport = (names, current) => ({ kind: 'report', text: names.map(name => `${name === current ? '●' : ' '} ${name}`).join('\n') })

/** @param {Usage[]} commands */
export const helpView = commands =>
  el('dl', 'help', commands.map(({ name, hint, description }) => [el('dt', {}, el('code', {}, `/${name} ${hint}`)), el('dd', {}, description)]))

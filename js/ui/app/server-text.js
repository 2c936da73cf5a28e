// The server writes English. These are its sentences that everyday use meets; any other is shown as it is.
import { localized } from './text.js'

/** @type {[RegExp, string][]} */
const CHINESE = [
  // Refusals
  [/cannot use (.+) as the workspace: /, '无法把 $1 用作工作区：'],
  [/it is not a folder/, '不是文件夹'],
  [/there is no session (`.+?`)[^]*/, '没有会话 $1。'],
  [/there is no run (`.+?`)[^]*/, '没有运行 $1。'],
  [/there is no command or skill (\/[^\s;]*)/, '没有命令或技能 $1'],
  [/; did you mean (.+)\?/, '，是不是想输入 $1？'],
  [/; \/help lists them/, '，输入 /help 查看全部。'],
  [/^(\/\S+) takes nothing more/, '$1 后面不能再跟内容'],
  [/^(\/\S+) is not available during a turn.*/, '这一轮进行中，不能使用 $1。请等它结束，或先停止。'],
  [/there is no permission preset (`.+?`)/, '没有权限预设 $1'],
  [/there is no preset (`.+?`)/, '没有预设 $1'],
  [/the session (`.+?`) is in use/, '会话 $1 正被另一个进程使用'],
  [/end the chat or close the page that has it open/, '结束打开它的对话，或关闭相应的页面'],
  [/^nothing is waiting for that answer/, '这个请求已经回答过，或已被取消。'],
  [/^name a model$/, '请填写模型名称'],
  [/^no API key: /, '缺少 API 密钥：'],
  [/^(\s*)fix: /m, '$1解决办法：'],
  [/choose one of: /, '可选：'],

  // Attachments and calls
  [/^Attached /, '已附上 '],
  [/^There is no file (.+), so it is not attached\./, '没有文件 $1，因此没有附上。'],
  [/^nothing was sent: cannot attach /, '消息未发送，无法附上 '],
  [/^Reminder: /, '提醒：'],
  [/^exit code: /, '退出码：'],
  [/^timed out after /, '超时：'],
  [/^stopped$/, '已停止'],
  [/^Error: the user closed the questions unanswered$/, '你没有回答就关闭了提问'],

  // What commands print
  [/^Stopped\.$/, '已停止。'],
  [/^Plan mode is on\. \/plan off leaves it\./, '已进入计划模式，输入 /plan off 退出。'],
  [/^Plan mode is off\./, '已退出计划模式。'],
  [/^Nothing to compact\./, '没有可压缩的内容。'],
  [/^Compacted (\S+) messages: about (\S+) tokens are now (\S+), (\d+%) of the window\./, '已压缩 $1 条消息：约 $2 个 token 变为 $3，占窗口的 $4。'],
  [/^There is nothing to take back\./, '没有可撤销的改动。'],
  [/^No file was changed back\./, '没有文件被还原。'],
  [/^Restored: /m, '已还原：'],
  [/^Removed: /m, '已删除：'],
  [/^Left alone, since they have changed: /m, '此后又有改动，未还原：'],
  [/^Could not restore: /m, '无法还原：'],
  [/^Cannot take back the effects of: /m, '无法撤销其影响：'],
  [/^No file differs/, '0 files differ'],
  [/^(\d+) files? differs? among those that the file tools wrote\. For what commands changed: /, '文件工具写过的文件中，有 $1 个不同。查看命令造成的改动：'],
  [/^Nothing has been spent yet\./, '还没有产生费用。'],
  [/^In all: /m, '合计：'],
  [/: no known price for /g, ': 价格未知 for '],
  [/ for (\S+) requests?\n {2}(\S+) tokens in \((\S+) cached\), (\S+) out/g, '，$1 次请求\n  输入 $2 token（缓存 $3），输出 $4'],
  [/, partly estimated$/gm, '（部分为估计）'],
  [/^(\S+) of (\S+) tokens \((\d+%)\) are in use\./, '已使用 $1 / $2 token（$3）。'],
  [/ Nothing has been sent yet\.$/, '还没有发送过请求。'],
  [/ Estimates of the parts:$/m, '各部分的估计：'],
  [/ {2}System prompt$/m, '  系统提示词'],
  [/ {2}Tool definitions$/m, '  工具定义'],
  [/ {2}Instructions and files$/m, '  说明和文件'],
  [/ {2}Your messages$/m, '  你的消息'],
  [/ {2}Replies$/m, '  回复'],
  [/ {2}Tool results$/m, '  工具结果'],
  [/^\/compact replaces the conversation with a summary\./m, '/compact 会把对话替换成摘要。'],
]

/** Only the words at either end, so that what is being approved stays as it is. @type {[RegExp, string][]} */
const CHINESE_APPROVALS = [
  [/^(\S+) mode: /, '$1 模式：'],
  [/^exactly `/, '仅限 `'],
  [/^changes to files(?= )/, '改动文件'],
  [/^changes to /, '改动 '],
  [/^every call of (`.+?`)/, '$1 的每次调用'],
  [/ in (\S+) mode$/, '（$1 模式）'],
  [/ when the reason is (".*")$/, '（原因为 $1 时）'],
]

/** @param {[RegExp, string][]} chinese */
function translator(chinese) {
  const sentences = localized(/** @type {typeof chinese} */ ([]), chinese)
  return (/** @type {string} */ message) => sentences().reduce((text, [english, translated]) => text.replace(english, translated), message)
}

export const translate = translator(CHINESE)
export const translateApproval = translator(CHINESE_APPROVALS)

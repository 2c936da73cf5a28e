const ENGLISH = {
  locale: 'en',
  otherLanguage: '中文',
  theme: 'Light or dark',
  status: {
    queued: 'Queued', running: 'Running', completed: 'Completed', failed: 'Failed', unfinished: 'Unfinished',
    replayed: 'Replayed', partial: 'Returned with failures', stopped: 'Stopped at a limit',
    refused: 'Refused by the provider', interrupted: 'Interrupted',
  },
  agents: 'Agents', all: 'All', time: 'Time', tokensIn: 'Tokens in', tokensOut: 'Tokens out', tokens: 'Tokens',
  cost: 'Cost', model: 'Model', models: 'Models', noPrice: 'A model has no price',
  phases: 'Phases', timeline: 'Timeline', result: 'Result', log: 'Log', waits: 'Waits for the provider', args: 'Arguments',
  label: 'Label', phase: 'Phase', state: 'Status', started: 'Started', attempt: 'Attempt',
  prompt: 'Prompt', answer: 'Answer', transcript: 'Transcript', base: 'Base', branch: 'Branch',
  causes: 'Why agents failed', resume: 'Go on, and pay only for what is left:',
  failedItems: 'Items that failed in the script', droppedItems: 'Items dropped by a throw',
  search: 'Filter by label, prompt, answer or cause', noMatch: 'No agent matches.',
  hint: 'Choose an agent to see its prompt and answer. Arrow keys move, and / filters.',
  copy: 'Copy', copied: 'Copied', copyFailed: 'Cannot copy', close: 'Close', details: 'Details',
  command: 'Command', stdout: 'Standard output', stderr: 'Standard error', timedOut: 'Stopped at its time limit', truncated: 'The output was cut',
  commit: 'Commit', change: 'Change', lines: 'Lines', diff: 'Diff', tries: 'Tries', checks: 'Checks',
  passed: 'Passed', sentBack: 'Sent back', unchecked: 'No check',
  checkKinds: {
    check: 'Its own check', runCheck: 'The run’s check', writes: 'Files it may write', submodule: 'Work in a submodule',
    conflict: 'Conflict with the branch', unresolved: 'Unresolved conflict',
  },
  landed: 'Landed', notLanded: 'Did not land', waiting: 'Waiting to land',
  undone: 'Edits undone', notUndone: 'Not undone, since something else changed them',
  setup: 'Set-up', review: 'To review:', batches: 'Batches', tipAlone: 'The tip alone',
  /** @param {string} count */ more: count => `Show more (${count} left)`,
  /** @param {string} share */ cached: share => `${share} from the cache`,
  /** @param {string} cost */ cacheSaved: cost => `the cache saved ${cost}`,
  /** @param {string} cost */ reuseSaved: cost => `reuse saved ${cost}`,
  /** @param {string} count */ done: count => `${count} completed`,
  /** @param {string} count */ each: count => `${count} per agent`,
  /** @param {number} count */ attempts: count => (count === 1 ? '1 attempt' : `${count} attempts`),
  /** @param {number} count */ atOnce: count => `up to ${count} at once`,
  /** @param {number} code */ exitCode: code => `Exit code ${code}`,
  /** @param {string} signal */ killed: signal => `Killed by signal ${signal}`,
  /** @param {number} count */ fileCount: count => (count === 1 ? '1 file' : `${count} files`),
  /** @param {number} count */ changeCount: count => (count === 1 ? '1 change' : `${count} changes`),
  /** @param {number} count */ landedCount: count => (count === 1 ? '1 commit landed' : `${count} commits landed`),
  /** @param {string} count */ waitingCount: count => `${count} waiting`,
  /** @param {string} commit */ onTip: commit => `Tried on ${commit}`,
  /** @param {string} count @param {string} failed @param {string} time */
  batchTotals: (count, failed, time) => `${count} in ${time}, ${failed} failed`,
}

/** @type {typeof ENGLISH} */
const CHINESE = {
  locale: 'zh-CN',
  otherLanguage: 'English',
  theme: '浅色或深色',
  status: {
    queued: '排队中', running: '运行中', completed: '已完成', failed: '失败', unfinished: '未完成',
    replayed: '已重放', partial: '已返回，部分失败', stopped: '达到上限而停止',
    refused: '被服务商拒绝', interrupted: '已中断',
  },
  agents: '智能体', all: '全部', time: '耗时', tokensIn: '输入 token', tokensOut: '输出 token', tokens: 'Token',
  cost: '费用', model: '模型', models: '模型', noPrice: '有模型没有价格',
  phases: '阶段', timeline: '时间线', result: '结果', log: '日志', waits: '等待模型服务', args: '参数',
  label: '名称', phase: '阶段', state: '状态', started: '开始时间', attempt: '轮次',
  prompt: '提示词', answer: '回答', transcript: '对话记录', base: '起点提交', branch: '分支',
  causes: '失败原因', resume: '继续运行，只为剩余部分付费：',
  failedItems: '在脚本中出错的条目', droppedItems: '被 throw 丢弃的条目',
  search: '按名称、提示词、回答或原因筛选', noMatch: '没有符合条件的智能体。',
  hint: '选择一个智能体，查看提示词和回答。方向键移动，按 / 筛选。',
  copy: '复制', copied: '已复制', copyFailed: '无法复制', close: '关闭', details: '详情',
  command: '命令', stdout: '标准输出', stderr: '标准错误', timedOut: '超时而停止', truncated: '输出已截断',
  commit: '提交', change: '改动', lines: '行数', diff: '差异', tries: '尝试次数', checks: '检查',
  passed: '通过', sentBack: '已退回', unchecked: '未设检查',
  checkKinds: {
    check: '自身的检查', runCheck: '整个运行的检查', writes: '可写文件范围', submodule: '子模块中的改动',
    conflict: '与分支冲突', unresolved: '冲突未解决',
  },
  landed: '已合入', notLanded: '未合入', waiting: '等待合入',
  undone: '已撤销的改动', notUndone: '未撤销（文件已另有改动）',
  setup: '准备命令', review: '查看改动：', batches: '批次', tipAlone: '仅分支最新提交',
  more: count => `显示更多（还有 ${count} 项）`,
  cached: share => `${share} 来自缓存`,
  cacheSaved: cost => `缓存节省 ${cost}`,
  reuseSaved: cost => `复用节省 ${cost}`,
  done: count => `${count} 个已完成`,
  each: count => `平均每个 ${count}`,
  attempts: count => `共运行 ${count} 轮`,
  atOnce: count => `最多 ${count} 个并行`,
  exitCode: code => `退出码 ${code}`,
  killed: signal => `被信号 ${signal} 终止`,
  fileCount: count => `${count} 个文件`,
  changeCount: count => `${count} 项改动`,
  landedCount: count => `已合入 ${count} 个提交`,
  waitingCount: count => `${count} 项等待中`,
  onTip: commit => `基于 ${commit}`,
  batchTotals: (count, failed, time) => `共 ${count} 批，耗时 ${time}，${failed} 批失败`,
}

/** The page's UI strings. Views read them when they are built, so rebuild the views after `setLanguage`. */
export let words = ENGLISH

/** @param {string} language A tag such as `navigator.language`. */
export function setLanguage(language) {
  words = language.startsWith('zh') ? CHINESE : ENGLISH
  document.documentElement.lang = words.locale
}

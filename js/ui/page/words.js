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
  phases: 'Phases', timeline: 'Timeline', result: 'Result', log: 'Log', args: 'Arguments',
  label: 'Label', phase: 'Phase', state: 'Status', started: 'Started', attempt: 'Attempt',
  prompt: 'Prompt', answer: 'Answer', transcript: 'Transcript', base: 'Base', branch: 'Branch',
  causes: 'Why agents failed', resume: 'Go on, and pay only for what is left:',
  search: 'Filter by label, prompt, answer or cause', noMatch: 'No agent matches.',
  hint: 'Choose an agent to see its prompt and answer. Arrow keys move, and / filters.',
  copy: 'Copy', copied: 'Copied', copyFailed: 'Cannot copy', close: 'Close', details: 'Details',
  /** @param {string} count */ more: count => `Show more (${count} left)`,
  /** @param {string} share */ cached: share => `${share} from the cache`,
  /** @param {string} count */ done: count => `${count} completed`,
  /** @param {string} count */ each: count => `${count} per agent`,
  /** @param {number} count */ attempts: count => (count === 1 ? '1 attempt' : `${count} attempts`),
  /** @param {number} count */ atOnce: count => `up to ${count} at once`,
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
  phases: '阶段', timeline: '时间线', result: '结果', log: '日志', args: '参数',
  label: '名称', phase: '阶段', state: '状态', started: '开始时间', attempt: '轮次',
  prompt: '提示词', answer: '回答', transcript: '对话记录', base: '起点提交', branch: '分支',
  causes: '失败原因', resume: '继续运行，只为剩余部分付费：',
  search: '按名称、提示词、回答或原因筛选', noMatch: '没有符合条件的智能体。',
  hint: '选择一个智能体，查看提示词和回答。方向键移动，按 / 筛选。',
  copy: '复制', copied: '已复制', copyFailed: '无法复制', close: '关闭', details: '详情',
  more: count => `显示更多（还有 ${count} 项）`,
  cached: share => `${share} 来自缓存`,
  done: count => `${count} 个已完成`,
  each: count => `平均每个 ${count}`,
  attempts: count => `共运行 ${count} 轮`,
  atOnce: count => `最多 ${count} 个并行`,
}

/** The page's UI strings. Views read them when they are built, so rebuild the views after `setLanguage`. */
export let words = ENGLISH

/** @param {string} language A tag such as `navigator.language`. */
export function setLanguage(language) {
  words = language.startsWith('zh') ? CHINESE : ENGLISH
  document.documentElement.lang = words.locale
}

// The words of the run screens. Those that the saved report has too are in page/words.js.
import { localized } from './text.js'

const ENGLISH = {
  runs: 'Runs', noRuns: 'No runs yet. Ask an agent for a workflow, or start one in a terminal:',
  stop: 'Stop', stopping: 'Stopping…', resume: 'Resume', showTranscript: 'Show the transcript',
  preview: 'If you resume', previewing: 'Working out what would run again…', noPreview: 'What would run again cannot be worked out:',
  scriptChanged: 'The script has changed since the last attempt.', wouldFail: 'The script would fail:',
  reasons: {
    failed: 'failed, and will run again',
    unfinished: 'had not finished, and will go on',
    notStarted: 'will run for the first time',
    changed: 'will run again with a changed prompt or options',
    outdated: 'answered before a later change to files, and will run again',
  },
  mayRun: 'completed, but may run again: that happens if one of those above writes a file, runs a command or changes the prompts that follow.',
  kept: 'will be answered from the journal, at no cost',
  mayAskMore: 'With the new answers, the script may ask for more.',
  /** @param {string} cost */ lastCost: cost => `The last time, that cost ${cost}.`,
  /** @param {string} count */ andMore: count => `and ${count} more`,
  /** @param {string} limit */ suggested: limit => `Suggested: ${limit}`,
  /** @param {string} name @param {string} reached @param {string} suggested */
  raise: (name, reached, suggested) => `The run would stop again at once. Set “${name}” above ${reached}, for example to ${suggested}.`,
}

/** @type {typeof ENGLISH} */
const CHINESE = {
  runs: '运行', noRuns: '还没有运行记录。可以让智能体发起工作流，或在终端里启动：',
  stop: '停止', stopping: '正在停止…', resume: '继续运行', showTranscript: '查看对话记录',
  preview: '如果继续运行', previewing: '正在确定哪些会重新运行…', noPreview: '无法确定哪些会重新运行：',
  scriptChanged: '脚本在上一轮之后有改动。', wouldFail: '脚本会出错：',
  reasons: {
    failed: '个因失败而重新运行',
    unfinished: '个尚未完成，将接着运行',
    notStarted: '个将首次运行',
    changed: '个因提示词或选项有改动而重新运行',
    outdated: '个因回答之后文件有改动而重新运行',
  },
  mayRun: '个可能重新运行。它们排在上述智能体之后；只要其中一个写入文件、执行命令或改变了它们的提示词，就会重新运行。',
  kept: '个保留原有回答，不再付费',
  mayAskMore: '得到新的回答后，脚本可能还会启动更多智能体。',
  lastCost: cost => `上一次花费 ${cost}。`,
  andMore: count => `另有 ${count} 个`,
  suggested: limit => `建议：${limit}`,
  raise: (name, reached, suggested) => `这样会立刻再次停止。请把“${name}”设为高于 ${reached}，例如 ${suggested}。`,
}

export const text = localized(ENGLISH, CHINESE)

// The words of the app's frame and its sessions. Other screens have theirs in files of their own.
import { words } from '../page/words.js'

const ENGLISH = {
  newSession: 'New session', runs: 'Runs', settings: 'Settings', inspect: 'Configuration', menu: 'Menu',
  search: 'Search sessions', noSessions: 'No sessions yet.', noMatch: 'No session matches.', untitled: 'Untitled', waiting: 'Waiting for you',
  locked: 'This page is locked', lockedHow: 'Open the address that qdsh web printed in your terminal. It changes each time the server starts.',
  offline: 'The server has gone, so this page may be out of date. Trying again…',
  unreachable: 'The server does not answer. Check that qdsh web is still running.',
  greeting: 'What shall we work on?', workspace: 'Workspace', preset: 'Preset', model: 'Model', permission: 'Permissions',
  useDefaults: 'Go back to the defaults', presetFixed: 'A session keeps its preset. Type /new to choose another.', moreSessions: 'Search to find older sessions.',
  rename: 'Rename', title: 'Title', titleHow: 'Leave empty to use the first message', forked: 'Fork',
  delete: 'Delete', deleteAsk: 'Delete this session?', deleteHow: 'Its work is stopped, and its log is removed for good. Your files stay as they are.',
  /** @param {string} title */ forkOf: title => `Fork of ${title}`,
  sending: 'Sending', queued: 'Waiting', notSent: 'Not sent', noPrice: 'no price known', openRun: 'Open the run',
  /** @param {string} line */ runningCommand: line => `Running ${line}…`,
  /** @param {string} name */ waitingForServer: name => `Waiting for the MCP server ${name}…`,
  allowSession: 'Allow for this session', sessionCovers: 'Allowing for this session covers ', allowed: 'Allowed for this session',
  skipRest: 'Skip the rest',
  /** @param {number} count @param {number} total */ answered: (count, total) => `${count} of ${total} answered`,
  keysHelp: '@path attaches a file, and !command runs one. Shift-Enter adds a line, and Escape stops the turn.',
  message: 'Message', placeholder: 'Describe a task. / for commands, @ for files, ! for the shell', send: 'Send', stop: 'Stop', fork: 'Fork',
  keptServing: 'Your last edit does not load. New sessions keep the configuration from before it.',
  readOnly: 'You can read this session, but not go on with it here.',
  reasoning: 'Reasoning', thinking: 'Thinking…', working: 'Working…', retrying: 'Trying again', planMode: 'Plan mode', context: 'tokens in context',
  endings: { aborted: 'Stopped.', interrupted: 'The process ended during this turn.', blocked: 'A plugin refused the step.', 'max-tokens': 'The reply was cut off at the output limit.', error: 'The turn failed.' },
  todos: 'Tasks', goal: 'Goal', jobs: 'Jobs', subagents: 'Subagents', round: 'Round',
  statuses: {
    pending: 'To do', in_progress: 'In progress', running: 'Running', stopping: 'Stopping', killed: 'Stopped', unfinished: 'Unfinished', failed: 'Failed',
    completed: 'Completed', idle: 'Idle', active: 'Active', paused: 'Paused', blocked: 'Blocked', complete: 'Complete',
  },
  approval: 'Allow this call?', allow: 'Allow once', reject: 'Refuse', questions: 'The agent asks', answer: 'Answer', dismiss: 'Dismiss', ownAnswer: 'Or in your own words',
  planReview: 'Review the plan', approve: 'Approve and start', keepPlanning: 'Keep planning', feedback: 'What should change?',
  save: 'Save', edit: 'Edit', cancel: 'Cancel',
}

/** @type {typeof ENGLISH} */
const CHINESE = {
  newSession: '新会话', runs: '运行', settings: '设置', inspect: '配置', menu: '菜单',
  search: '搜索会话', noSessions: '还没有会话。', noMatch: '没有符合条件的会话。', untitled: '未命名', waiting: '等待你的回复',
  locked: '页面已锁定', lockedHow: '请打开 qdsh web 在终端里打印的地址。每次启动服务，地址都会改变。',
  offline: '与服务的连接已断开，页面内容可能已过时。正在重试…',
  unreachable: '服务没有响应，请确认 qdsh web 仍在运行。',
  greeting: '今天做点什么？', workspace: '工作区', preset: '预设', model: '模型', permission: '权限',
  useDefaults: '恢复默认值', presetFixed: '会话的预设不能更改。输入 /new 可以另选一个。', moreSessions: '更早的会话请用搜索查找。',
  rename: '重命名', title: '标题', titleHow: '留空则使用第一条消息', forked: '分叉',
  delete: '删除', deleteAsk: '删除这个会话？', deleteHow: '正在进行的工作会停止，会话记录将永久删除。你的文件不受影响。',
  forkOf: title => `分叉自 ${title}`,
  sending: '发送中', queued: '等待中', notSent: '未发送', noPrice: '价格未知', openRun: '查看运行',
  runningCommand: line => `正在执行 ${line}…`,
  waitingForServer: name => `正在等待 MCP 服务 ${name}…`,
  allowSession: '本会话内允许', sessionCovers: '本会话内允许的范围：', allowed: '本会话内已允许',
  skipRest: '跳过其余',
  answered: (count, total) => `已回答 ${count} / ${total}`,
  keysHelp: '@路径 附上文件，!命令 直接执行。Shift-Enter 换行，Escape 停止这一轮。',
  message: '消息', placeholder: '描述任务。/ 命令，@ 文件，! 终端', send: '发送', stop: '停止', fork: '分叉',
  keptServing: '最近的修改无法加载，新会话仍使用修改前的配置。',
  readOnly: '这个会话可以查看，但不能在这里继续。',
  reasoning: '思考过程', thinking: '思考中…', working: '工作中…', retrying: '正在重试', planMode: '计划模式', context: 'token 上下文',
  endings: { aborted: '已停止。', interrupted: '进程在这一轮中途结束。', blocked: '插件拒绝了这一步。', 'max-tokens': '回复达到输出上限，被截断。', error: '这一轮失败了。' },
  todos: '任务', goal: '目标', jobs: '后台任务', subagents: '子智能体', round: '轮次',
  statuses: {
    pending: '待办', in_progress: '进行中', running: '运行中', stopping: '正在停止', killed: '已停止', unfinished: '未完成', failed: '失败',
    completed: '已完成', idle: '空闲', active: '进行中', paused: '已暂停', blocked: '受阻', complete: '已完成',
  },
  approval: '允许这次调用吗？', allow: '允许一次', reject: '拒绝', questions: '智能体提问', answer: '回答', dismiss: '关闭', ownAnswer: '或者自己填写',
  planReview: '审阅计划', approve: '批准并开始', keepPlanning: '继续规划', feedback: '需要改什么？',
  save: '保存', edit: '编辑', cancel: '取消',
}

/**
 * Gives the function that views call for their words, in the language of the moment.
 * @template Words
 * @param {Words} english @param {NoInfer<Words>} chinese
 */
export const localized = (english, chinese) => () => (words.locale === 'en' ? english : chinese)

export const text = localized(ENGLISH, CHINESE)

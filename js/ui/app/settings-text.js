// The words of the settings and configuration screens.
import { explain } from './errors.js'
import { localized } from './text.js'

const ENGLISH = {
  settings: 'Settings', save: 'Save', saved: 'Saved.', notSaved: 'Not saved.', remove: 'Remove', removed: 'Removed.', notRemoved: 'Not removed.',
  edit: 'Edit', cancel: 'Cancel', loading: 'Loading…', checking: 'Checking…',
  keptServing: 'Your files do not load. New sessions keep the earlier configuration, which is the one shown here.',

  keys: 'API keys', keysHow: 'A key can be replaced, but not read. It holds from the next request.', paste: 'Paste a key', otherKeys: 'Keys of other providers',
  keyNeeded: 'Add your API key to begin', keyHow: 'It is stored on this machine, in a file that only you can read, and is never shown again.',
  sources: { environment: 'Set in the environment, which comes before a stored key', file: 'Stored', none: 'Not set' },
  inDotenv: (/** @type {string} */ file) => `Set in ${file}. To remove it, delete its line there and start qdsh web again.`,
  dotenvTakesOver: (/** @type {string} */ file) => `The stored key is removed. The one in ${file} now applies.`,
  sentTo: 'Sent to', removeKeyHow: 'A removed key cannot be brought back.',

  defaults: 'Defaults for new sessions', model: 'Model', preset: 'Preset', permission: 'Permissions',
  askAboveCost: 'Ask before a workflow costs more than ($)', noLimit: 'No limit',
  costFromPatch: (/** @type {number} */ dollars) => `A patch still sets the limit to $${dollars}. See the row workflow-ptc under Configuration.`,
  unusable: (/** @type {string} */ what) => `New sessions cannot use this ${what.toLowerCase()}. Choose another.`, modelHow: 'Write the model as PROVIDER/MODEL.',
  approvals: { ask: 'asks for more', never: 'never asks' }, unnamed: 'These permissions come from the rows sandbox-policy and approval.',
  setBy: (/** @type {string} */ variable, /** @type {string | null} */ file) =>
    `${variable} in ${file ?? 'the environment'} sets the permissions. To choose them here, unset it and start qdsh web again.`,
  narrowed: (/** @type {string} */ preset, /** @type {string} */ mode) => `The preset ${preset} allows no more than ${mode}.`,

  providers: 'Your providers', providersHow: 'Local servers and gateways. Only the lines that you change are written to',
  addProvider: 'Add a provider', name: 'Name', protocol: 'Protocol', baseUrl: 'Base URL', key: 'API key', builtIn: 'Built in',
  keyOptional: 'Leave empty if there is none', keyKept: 'Leave empty to keep it', removeProviderHow: 'Its key stays stored until you remove that too.',
  models: 'Models', modelsHow: 'One to a line. With none, any name is taken.', discover: 'Ask the server', asking: 'Asking the server…',
  found: (/** @type {number} */ count) => (count === 0 ? 'The server lists no models.' : `The server lists ${count} ${count === 1 ? 'model' : 'models'}.`),

  routes: 'Routes of plugins', routesHow: 'A request needs the token from the address that qdsh printed:',
  inspect: 'Configuration', warnings: 'Warnings', presets: 'Presets', skills: 'Skills', rows: 'Rows', none: 'None.', isDefault: 'default', broken: 'broken',
  cannotStart: 'A session with this preset cannot start, so its rows and skills are not shown.', filter: 'Filter rows', noMatch: 'No row matches.',
  everyPreset: 'For every preset', ofPreset: (/** @type {string} */ preset) => `Of the preset ${preset}`,
  disabled: 'disabled', inert: 'no effect', inGroup: (/** @type {string} */ group) => `in ${group}`,
  columns: ['Key', 'Value in force', 'Set by'], allDefault: 'No layer sets a value, so the row uses its own defaults.', layers: 'Layers, lowest first',
  /** @type {Record<string, string>} */
  roles: { bundle: 'bundle', profile: 'profile', home: 'home', preset: 'preset', settings: 'settings' },
  /** Of the shipped presets and skills, in place of the English in their files. @type {Record<string, string>} */
  descriptions: {},
}

export const text = localized(ENGLISH, {
  settings: '设置', save: '保存', saved: '已保存。', notSaved: '未保存。', remove: '移除', removed: '已移除。', notRemoved: '未移除。',
  edit: '编辑', cancel: '取消', loading: '加载中…', checking: '正在检查…',
  keptServing: '配置文件无法加载。新会话仍使用之前的配置，这里显示的也是它。',

  keys: 'API 密钥', keysHow: '密钥可以替换，不能读取，从下一次请求起生效。', paste: '粘贴密钥', otherKeys: '其他服务商的密钥',
  keyNeeded: '先添加 API 密钥', keyHow: '密钥保存在本机，文件只有你能读取，之后不会再显示。',
  sources: { environment: '来自环境变量，优先于保存的密钥', file: '已存储', none: '未设置' },
  inDotenv: file => `来自 ${file}。要移除，请删掉其中的那一行并重启 qdsh web。`,
  dotenvTakesOver: file => `保存的密钥已移除，现在使用 ${file} 中的密钥。`,
  sentTo: '发往', removeKeyHow: '密钥移除后无法恢复。',

  defaults: '新会话的默认值', model: '模型', preset: '预设', permission: '权限',
  askAboveCost: '工作流费用超过此数时先询问（美元）', noLimit: '不限',
  costFromPatch: dollars => `补丁仍把上限设为 $${dollars}，请在“配置”里查看 workflow-ptc。`,
  unusable: what => `新会话无法使用这个${what}，请另选一个。`, modelHow: '模型请写成“服务商/模型”。',
  approvals: { ask: '需要时询问', never: '从不询问' }, unnamed: '这组权限来自配置行 sandbox-policy 和 approval。',
  setBy: (variable, file) => `权限由${file ? ` ${file} 中的` : '环境变量'} ${variable} 决定。要在这里选择，请取消它并重启 qdsh web。`,
  narrowed: (preset, mode) => `预设 ${preset} 最多只允许 ${mode}。`,

  providers: '自定义服务商', providersHow: '本地服务和网关。只有改动的行会写入',
  addProvider: '添加服务商', name: '名称', protocol: '协议', baseUrl: '基础地址', key: 'API 密钥', builtIn: '内置',
  keyOptional: '不需要时留空', keyKept: '不修改时留空', removeProviderHow: '它的密钥仍会保留，可以另行移除。',
  models: '模型', modelsHow: '每行一个。留空则接受任何名称。', discover: '从服务获取', asking: '正在询问服务…',
  found: count => (count === 0 ? '服务没有列出任何模型。' : `服务列出了 ${count} 个模型。`),

  routes: '插件的路由', routesHow: '请求需要带上 qdsh 所打印地址中的令牌：',
  inspect: '配置', warnings: '警告', presets: '预设', skills: '技能', rows: '配置行', none: '无。', isDefault: '默认', broken: '有错误',
  cannotStart: '这个预设无法启动会话，因此不显示它的配置行和技能。', filter: '筛选配置行', noMatch: '没有符合条件的配置行。',
  everyPreset: '所有预设共用', ofPreset: preset => `属于预设 ${preset}`,
  disabled: '已禁用', inert: '不起作用', inGroup: group => `位于 ${group}`,
  columns: ['键', '生效的值', '来源'], allDefault: '没有任何一层设置值，使用这一行自带的默认值。', layers: '各层（由低到高）',
  roles: { bundle: '配置包', profile: '配置方案', home: '主目录', preset: '预设', settings: '设置' },
  descriptions: {
    standard: '编程智能体，可使用文件、搜索、命令行、技能和工作流。',
    minimal: '一个保留状态的命令行、一个编辑器和一行提示词。',
    readonly: '审阅者：可以读取、搜索和运行命令，不能做任何修改。',
    verified: '标准智能体；改动未经检查或连续失败就停下时，会被要求继续。',
    staged: '标准智能体；工具随理解、规划、实现、验证四个阶段逐步解锁。',
    ptc: '用 TypeScript 程序调用标准工具，一步完成多步的工作。',
    'project-standards': '找出项目的约定，并据此检查改动。',
    'run-tests': '运行项目的测试，并解释每一处失败。',
    'write-workflow': '编写工作流脚本，把任务分给多个子智能体。',
  },
})

/** The server writes English. These are the messages that these screens meet. */
const translations = localized(/** @type {[RegExp, string][]} */ ([]), [
  [/no setting can take effect until the configuration loads again:/g, '配置恢复正常之前，任何设置都无法生效：'],
  [/new sessions could not use (.*?): /g, '新会话将无法使用 $1：'],
  [/there is no model provider (`.*?`); those configured: /g, '没有服务商 $1。现有：'],
  [/the name of the model is empty/g, '模型名称为空'],
  [/(`.+?`) has no model (`.+?`); add it to `models`, or use /g, '$1 没有模型 $2。请把它加入模型列表，或使用 '],
  [/choose another default model first/g, '请先更换默认模型'],
  [/the base URL (`.*?`) must be an address that starts with .*/g, '基础地址 $1 必须是以 https:// 或 http:// 开头的地址'],
  [/it is not built in, so it needs `baseURL` and `api`/g, '它不是内置服务商，需要填写基础地址和协议'],
  [/the name of a provider has no spaces and no slash/g, '服务商名称不能含空格或斜杠'],
  [/there is already a provider (`.+?`)/g, '已有名为 $1 的服务商'],
  [/choose another name/g, '请换一个名称'],
  [/(`.+?`) would send (\w+), the key of another server, to (\S+)/g, '$1 会把另一个服务的密钥 $2 发往 $3'],
  [/give it a key of its own, or another name/g, '请填写它自己的密钥，或换一个名称'],
  [/the key of (`.+?`) is meant for (\S+)/g, '$1 的密钥属于 $2'],
  [/paste the key for the new server/g, '请粘贴新服务的密钥'],
  [/the `headers` of (`.+?`) are meant for (\S+)/g, '$1 的 `headers` 属于 $2'],
  [/add the new server as another provider, or change both in the settings file/g, '请把新服务添加为另一个服务商，或在设置文件里一并修改'],
  [/paste the key alone: .*/g, '请只粘贴密钥：不含空格，只有 ASCII 字符'],
  [/give the base URL first/g, '请先填写基础地址'],
  [/cannot reach the server: /g, '无法连接服务：'],
  [/connection refused( \(os error \d+\))?/gi, '连接被拒绝'],
  [/the answer is no list of models; check the base URL/g, '返回的不是模型列表，请检查基础地址'],
  [/; check the base URL and the key/g, '，请检查基础地址和密钥'],
  [/this (protocol|platform) has no list of models; type their names/g, '这类服务不提供模型列表，请直接填写名称'],
  [/the `default` of `agent-presets`: /g, '默认预设：'],
  [/no row has the id (`.+?`), so this entry does nothing/g, '没有 id 为 $1 的配置行，这一条不起作用'],
  [/the preset (`.+?`) mounts no row (`.+?`), so this entry does nothing/g, '预设 $1 没有配置行 $2，这一条不起作用'],
  [/the row (`.+?`) cannot start: /g, '配置行 $1 无法启动：'],
  [/the row (`.+?`) is (\S+), which qdsh does not have/g, '配置行 $1 是 $2，qdsh 没有这一项'],
  [/write (`.+?`) if that was meant; otherwise /g, '如果想写的是 $1，请改正；否则'],
  [/mend the plugin, or /g, '修复这个插件，或者'],
  [/add `disabled: true` to the row or, to keep it for dsh, add to (\S+):/g, '给这一行加上 `disabled: true`；若要为 dsh 保留它，请在 $1 中加入：'],
  [/add `disabled: true` to the row/g, '给这一行加上 `disabled: true`'],
  [/(?:Error: )?cannot find ('.+?') from (.+); check the path/g, '在 $2 中找不到 $1，请检查路径'],
  [/invalid YAML: /g, 'YAML 有误：'],
  [/qdsh has no settings namespace (`.+?`), so it has no effect/g, 'qdsh 没有设置项 $1，它不起作用'],
  [/(`.+?`) has no effect, since no enabled row is (\S+)/g, '$1 不起作用，因为没有启用配置行 $2'],
  [/the default preset would stay (`.+?`)/g, '默认预设仍会是 $1'],
  [/remove `selectedDefault` from the row `agent-presets`, and enable that row/g, '请从配置行 `agent-presets` 中删去 `selectedDefault`，并启用这一行'],
  [/`askAboveCost` must be a number of dollars above 0.*/g, '费用上限必须大于 0；不设上限请留空'],
  [/(.+) has just been changed\n.*/g, '$1 刚刚被修改过，请再保存一次'],
  [/the row (`.+?`)/g, '配置行 $1'],
  [/unknown key (`.+?`), expected (one of )?/g, '未知的键 $1，可用：'],
  [/fix: did you mean (.+)\?/g, 'fix: 是不是想写 $1？'],
  [/fix: choose one of /g, 'fix: 可选 '],
  [/^(\s*)fix: /gm, '$1解决办法：'],
])

/** A message of the server in the page's language. @param {string} message */
export const readable = message => explain(translations().reduce((done, [english, translated]) => done.replace(english, translated), message))

// The stages: what each unlocks, and what completes it. A tool stays unlocked in the stages that follow.

/** @import { Session } from '@deepseek-ai/dsh-session' */

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string} goal What the model is told while the stage lasts.
 * @property {string[]} tools
 * @property {string[]} signals Tools whose success completes the stage, and `task-completed` for a ticked-off task.
 */

/** @type {Stage[]} */
export const STAGES = [
  {
    name: 'understand',
    goal: 'Find out what is asked and how things stand. Reading, searching or asking the user completes this stage.',
    tools: ['read', 'read_image', 'glob', 'grep', 'lsp', 'skill', 'web_search', 'web_fetch', 'ask_user_question', 'get_goal', 'present'],
    signals: ['read', 'read_image', 'glob', 'grep', 'web_search', 'web_fetch', 'ask_user_question'],
  },
  {
    name: 'plan',
    goal: 'Decide what to do and how to check it. Recording the plan with todo_write, or its approval in plan mode, completes this stage.',
    tools: ['todo_write', 'exit_plan_mode', 'create_goal'],
    signals: ['todo_write', 'exit_plan_mode'],
  },
  {
    name: 'build',
    goal: 'Make the planned changes. An edit completes this stage; if none is needed, mark a task completed.',
    tools: ['write', 'edit', 'str_replace_editor'],
    signals: ['write', 'edit', 'str_replace_editor', 'task-completed'],
  },
  {
    name: 'verify',
    goal: 'Run what proves the work, fix what fails, and report the results.',
    // Commands, delegation and every tool that is named nowhere in this file, since it might do anything.
    tools: [],
    signals: [],
  },
]

/** The router's own tools, the tools that report results, and code mode, whose nested calls are checked. */
const ALWAYS = ['tools_catalog', 'tools_help', 'structured_output', 'report', 'update_goal', 'run_code']

/** The index of the stage that unlocks a tool. @param {string} tool */
export function stageFor(tool) {
  if (ALWAYS.includes(tool)) return 0
  const listed = STAGES.findIndex(stage => stage.tools.includes(tool))
  return listed === -1 ? STAGES.length - 1 : listed
}

/** @type {WeakMap<Session, { read: number, stage: number, done: boolean, calls: Map<string, string> }>} */
const progress = new WeakMap()

/**
 * The index of a session's stage. It is computed from the events alone, so it survives a resume,
 * and the map above only saves reading them again.
 * @param {Session} session
 */
export function stageOf(session) {
  const state = progress.get(session) ?? { read: 0, stage: 0, done: false, calls: new Map() }
  progress.set(session, state)
  if (state.stage === STAGES.length - 1) return state.stage

  for (const { seq, type, data } of session.snapshotEvents(state.read)) {
    state.read = seq + 1
    const { signals } = STAGES[state.stage]
    if (type === 'tool/call') {
      state.calls.set(data.callId, data.name)
    } else if (type === 'tool/result') {
      state.done ||= !data.message.isError && signals.includes(state.calls.get(data.message.toolCallId) ?? '')
    } else if (type === 'todo/write') {
      state.done ||= signals.includes('task-completed') && data.todos.some(todo => todo.status === 'completed')
    } else if (state.done && (type === 'step/end' || type === 'turn/start')) {
      // Advance only between steps, so that one reply with many calls cannot pass several stages.
      state.stage += 1
      state.done = false
    }
  }
  return state.stage
}

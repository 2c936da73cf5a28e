// Which events qdsh emits, so that a listener for another can be warned.

/** @param {string} names */
const setOf = names => new Set(names.trim().split(/\s+/))

export const EMITTED = setOf(`
  agent-preset/selected
  agent/created agent/disposed agent/error agent/inbox/claimed agent/inbox/discarded agent/inbox/inserted
  agent/pre-step agent/request agent/request-error agent/session-start agent/status agent/turn-stopping
  approval/request
  commands/change
  credentials/record-updated credentials/reference-updated
  domain/changed
  fs/edit-intent fs/observed fs/write-intent
  goal/changed
  internal/plugin internal/service internal/status
  llm/adapters-updated llm/stream
  session/created session/disposed session/event
  settings/document-updated settings/updated
  skills/change
  subagent/end subagent/provider-added subagent/provider-removed subagent/start
  system-prompt/assemble
  tools/execute tools/post-execute tools/pre-execute tools/result
  user-questions/request
  workflow/agent-end workflow/agent-start workflow/end workflow/log workflow/phase workflow/start
`)

/** Events that dsh emits and qdsh does not. Any other name may be one that plugins emit among themselves. */
export const ABSENT = setOf(`
  agent-loop/config-start-failed agent/assistant-stream
  authorization/settled
  command/executed
  compaction/summary-error
  connection/request
  cordis/dynamic-package cordis/dynamic-retract cordis/inspect-query cordis/request-run cordis/request-run-resolved
  goal/activation-changed
  hmr/change hmr/reload
  internal/config internal/dispatch internal/get internal/listener internal/set internal/update
  loader/config-update loader/entry-init loader/partial-dispose loader/patch-context
  schedule/changed
  session-telemetry/record session/flush
  system-prompt/change
  tools/change tools/code-dispatch-log tools/ptc-dispatch-log
  webserver/index-inject
`)

// Keeps a run's report up to date from its stream, whose format is in docs/reports.md.

/**
 * The agents, logs and batches are added to in place, so that an update costs only what it holds.
 * @param {RunReport | undefined} before @param {RunUpdate} update @returns {RunReport}
 */
export function applyUpdate(before, { report: whole, progress, changed, logs = [], queue }) {
  const report = /** @type {RunReport} */ ({ ...(whole ?? before), ...progress, agents: before?.agents ?? [] })
  for (const [index, agent] of changed) report.agents[index] = agent
  report.agents.length = report.totals.agents
  for (const line of logs) report.logs.push(line)
  if (report.branch && queue) {
    for (const batch of queue.batches) report.branch.batches.push(batch)
    report.branch = { ...report.branch, landed: queue.landed, waiting: queue.waiting }
  }
  // Neither changes once it is known. With the old copy, what the reader has opened in it stays open.
  if (before?.createdAt === report.createdAt) report.args = before.args
  if (before?.earlierResult?.attempt === report.earlierResult?.attempt) report.earlierResult = before?.earlierResult ?? null
  return report
}

/** The report of a live run as it is `ms` later, if nothing else has happened. @param {RunReport} report @param {number} ms */
export function later(report, ms) {
  const last = report.attempts.at(-1)
  if (report.status !== 'running' || !last) return report
  const attempts = [...report.attempts.slice(0, -1), { ...last, updatedAt: last.updatedAt + ms }]
  return { ...report, attempts, totals: { ...report.totals, durationMs: report.totals.durationMs + ms } }
}

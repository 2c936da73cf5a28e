//! The last paragraph of `qdsh workflow show`: the status, the totals, and how to go on.

use indicatif::HumanCount;

use crate::base::counted;
use crate::cli::table::{ago, duration, word};
use crate::cli::terminal::one_line;
use crate::workflow::{ModelTotals, Report, describe_counts, describe_landing, describe_savings, dollars};

pub(super) fn lines(report: &Report) -> Vec<String> {
    let Report { id, totals, provider, model, .. } = report;
    let states = [
        (totals.replayed, "replayed"),
        (totals.running, "running"),
        (totals.queued, "queued"),
        (totals.failed, "failed"),
        (totals.unfinished, "unfinished"),
    ];
    let agents = describe_counts(totals.agents, &states, report.throws);
    let [input, cached, output] =
        [totals.tokens.input, totals.tokens.cached, totals.tokens.output].map(HumanCount);
    let attempts = counted(report.attempts.len(), "attempt");
    let models: Vec<_> =
        totals.models.iter().map(|used| format!("{}/{}", used.provider, used.model)).collect();
    let models = if models.is_empty() { format!("{provider}/{model}") } else { one_line(&models.join(", ")) };
    let cost = totals.cost.map_or_else(|| "cost unknown".to_owned(), dollars);
    let savings: String =
        describe_savings(totals.saved.cache, totals.saved.reuse).map(|part| format!("; {part}")).collect();
    let mut lines = vec![
        format!("run {id} ({}): {}", one_line(report.name), word(report.status)),
        format!("{} in {}, on {models}", report.script.display(), report.cwd.display()),
        format!("started {}; {} in {attempts}", ago(report.created_at), duration(totals.duration_ms)),
        format!("{agents}; {input} tokens in ({cached} from the cache), {output} out; {cost}{savings}"),
    ];
    if totals.models.len() > 1 || totals.cost.is_none() {
        lines.extend(totals.models.iter().map(model_line));
    }
    lines.extend(
        totals
            .tokens
            .estimated
            .then(|| "some tokens are estimated, since the provider did not report them".to_owned()),
    );
    lines.extend(report.earlier_branches.iter().map(|name| format!("branch of an earlier try: {name}")));
    for waits in &report.waits {
        let (count, longest) = (counted(waits.count, "wait"), duration(waits.longest_ms));
        lines.push(format!("{count}, the longest {longest}: {}", one_line(&waits.cause)));
    }
    if let Some(branch) = &report.branch {
        let checks: Vec<_> = branch.batches.iter().filter_map(|batch| batch.check.as_ref()).collect();
        let (runs, failed) =
            (counted(checks.len(), "run"), checks.iter().filter(|check| !check.passed).count());
        let check = branch
            .check
            .as_ref()
            .map(|check| format!("; {runs} of the check, {failed} failed; it is now `{}`", one_line(check)));
        lines.push(format!("queue: {} waiting{}", branch.waiting, check.unwrap_or_default()));
        lines.push(describe_landing(branch.options, branch.landed));
    }
    lines.extend(report.error.map(|cause| format!("cause: {cause}")));
    lines.extend(report.resume.as_ref().map(|command| format!("to go on: {command}")));
    lines
}

fn model_line(ModelTotals { provider, model, tokens, cost }: &ModelTotals) -> String {
    let cost = cost.map_or_else(|| "no price".to_owned(), dollars);
    format!("  {}", one_line(&format!("{provider}/{model}: {} tokens, {cost}", HumanCount(tokens.total))))
}

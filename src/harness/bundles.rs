//! What each bundle of a profile adds to the layers, or why it adds nothing.

use super::front_end::{self, FrontEnd};
use super::layers::Source;
use super::presets::files;
use crate::base::{Position, Problem, SourceFile};
use crate::config::{AppliesTo, Bundle, BundleSwitch, Profile};

const BASE: &str = include_str!("../../bundles/base.yml");
const SESSION_SEARCH: &str = include_str!("../../bundles/session-search.yml");
const STANDARD: &str = "<built-in>/standard/agent.cordis.yml";

/// dsh ships bundles with this prefix for users to switch on. They are not installed in the profile.
const OPTIONAL_PREFIX: &str = "@deepseek-ai/dsh-experimental-";
/// Those that only add a feature. The rest, such as `auto-review`, may be guards.
const ONLY_ADD: &str = "agent-team-profile badge-skill-bundle cot-translation-bundle inspector-profile \
    plugin-market-bundle session-titles-bundle terminal-bundle tool-worktree \
    voice-input-bundle";

#[derive(Clone, Debug)]
pub(crate) struct UnusedBundle {
    pub name: String,
    pub problem: Problem,
    /// Otherwise qdsh warns, and starts without it.
    pub stops_start: bool,
}

pub(super) fn read(profile: &Profile, bundle: &Bundle) -> Result<Vec<Source>, Problem> {
    let Bundle::Package { name, at } = bundle else {
        return Ok(vec![
            Source::Rows(SourceFile::embedded("<built-in>/base.yml", BASE), AppliesTo::EveryAgent),
            Source::Rows(files::read(STANDARD.as_ref())?, AppliesTo::Standard),
        ]);
    };
    let embedded = |name, text| Ok(vec![Source::Patch(SourceFile::embedded(name, text))]);
    match name.strip_prefix(OPTIONAL_PREFIX) {
        Some("ralph-bundle") => embedded("<built-in>/ralph.yml", "- { id: tool-ralph, disabled: false }"),
        Some("schedule-bundle") => embedded("<built-in>/schedule.yml", "- { id: schedule, disabled: false }"),
        Some("session-search") => embedded("<built-in>/session-search.yml", SESSION_SEARCH),
        Some(feature) => {
            let may_restrict = !ONLY_ADD.split_whitespace().any(|known| known == feature);
            Ok(vec![unused(name, at, "is a part of dsh that qdsh does not have", may_restrict)])
        }
        None => profile
            .patches_of(name, at)?
            .iter()
            .map(|path| SourceFile::read(path).map(Source::Patch))
            .collect(),
    }
}

/// Like [`read`], but a front end adds nothing, and a bundle that cannot be read does not hide the others.
pub(super) fn read_for_start(profile: &Profile, bundle: &Bundle) -> Result<Vec<Source>, Problem> {
    let Bundle::Package { name, at } = bundle else { return read(profile, bundle) };
    let checked = read(profile, bundle).and_then(|sources| {
        Ok(match as_front_end(name, &sources)? {
            Some(FrontEnd { may_restrict }) => {
                vec![unused(name, at, "is a whole front end, which only dsh can run", may_restrict)]
            }
            None => sources,
        })
    });
    Ok(checked.unwrap_or_else(|problem| {
        vec![Source::Unused(UnusedBundle { name: name.clone(), problem, stops_start: true })]
    }))
}

fn as_front_end(name: &str, sources: &[Source]) -> Result<Option<FrontEnd>, Problem> {
    let patches: Vec<_> =
        sources.iter().filter_map(Source::file).map(|file| file.parse_list()).collect::<Result<_, _>>()?;
    let mut entries = Vec::new();
    for patch in &patches {
        entries.extend(patch.list("a patch")?);
    }
    Ok(front_end::recognise(name, &entries))
}

fn unused(name: &str, at: &Position, reason: &str, may_restrict: bool) -> Source {
    let (outcome, aim) = if may_restrict {
        (
            "it may limit what agents do, so qdsh does not start without it unless you say so",
            "to start without it",
        )
    } else {
        ("qdsh starts without it", "to end this warning")
    };
    let problem = Problem::new(format!("the bundle {name} {reason}; {outcome}"))
        .at(at)
        .fix(format!("{aim}, {}", BundleSwitch::how_to_disable(name)));
    Source::Unused(UnusedBundle { name: name.to_owned(), problem, stops_start: may_restrict })
}

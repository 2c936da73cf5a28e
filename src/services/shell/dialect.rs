//! The two shell languages, each of which has a tool of its name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LocalShell, powershell};
use crate::agent::Agent;
use crate::base::os;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    #[default]
    Bash,
    Pwsh,
}

impl Dialect {
    const ALL: [Self; 2] = [Self::Bash, Self::Pwsh];
    pub(crate) const PLATFORM: Self = if os::WINDOWS { Self::Pwsh } else { Self::Bash };

    pub(crate) fn tool(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Pwsh => "pwsh",
        }
    }

    /// What people call it.
    pub(crate) fn language(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Pwsh => "PowerShell",
        }
    }

    pub(crate) fn of_tool(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.tool() == name)
    }

    /// The dialect of the commands that scripts and the user give to `agent`. It is that of the `shell` service,
    /// unless the agent has only the other one's tool.
    pub(crate) fn of_agent(agent: &Agent) -> Self {
        let usual = agent.scope.service::<LocalShell>().map_or(Self::PLATFORM, |shell| shell.dialect);
        let tools = agent.scope.tools();
        [usual].into_iter().chain(Self::ALL).find(|it| tools.contains_key(it.tool())).unwrap_or(usual)
    }

    /// `words` as a person would type them.
    pub(crate) fn join(self, words: &[String]) -> String {
        match self {
            Self::Bash => {
                let line = shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str));
                line.expect("only a NUL is ever refused")
            }
            Self::Pwsh => {
                let is_plain = |word: &str| {
                    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_./\:=+".contains(c))
                };
                let typed =
                    |word: &String| if is_plain(word) { word.clone() } else { powershell::quote(word) };
                let line = words.iter().map(typed).collect::<Vec<_>>().join(" ");
                if line.starts_with('\'') { format!("& {line}") } else { line }
            }
        }
    }

    /// A script that runs `words`, and does not read the first as a keyword or an assignment.
    pub(crate) fn exec(self, words: &[String]) -> String {
        match self {
            Self::Bash => format!("exec -- {}", self.join(words)),
            Self::Pwsh => {
                words.iter().fold("&".to_owned(), |line, word| line + " " + &powershell::quote(word))
            }
        }
    }
}

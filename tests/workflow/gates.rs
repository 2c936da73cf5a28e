//! Findings as SARIF and as an exit status.

//! The fuzz check for `.env` files.

use super::dotenv::{Var, parse};

/// Checks that each variable is on the line that is given for it, and that no file is passed over in silence.
pub(crate) fn dotenv(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (lines, (vars, invalid_lines)) = (text.split('\n').collect::<Vec<_>>(), parse(&text));
    for Var { name, value, line } in &vars {
        assert!(lines[line - 1].contains(name.as_str()), "{name}");
        assert!(value.contains('\'') || parse(&format!("A='{value}'")).0[0].value == *value);
    }
    let first = lines.iter().position(|line| line.trim().starts_with(|c| c != '#')).map(|index| index + 1);
    assert_eq!(vars.iter().map(|var| var.line).chain(invalid_lines.iter().copied()).min(), first);
    invalid_lines.is_empty()
}

//! Seeded property tests of dumping and patching.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{AppliesTo, Composition, Entry, Kind, Node, Row};
use crate::base::{Position, SourceFile, Warnings, decode};

/// Pieces of text that YAML gives a meaning to.
const PIECES: &[&str] = &[
    "a", "b c", "模型", "😀", " ", "\n", "\n", "\t", "\r", ":", ": ", " #", "#", "-", "- ", "---", "...",
    "'", "\"", "\\", "!!js", "&a", "*a", "[", "}", ",", "|", ">", "%", "@", "`", "?", "<<", "(", "./",
    "true", "null", "~", "1", "0x1", "1e3", "\0", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}",
];

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn tree(rng: &mut Rng, depth: usize, at: &Position) -> Node {
    let kind = match rng.usize(..if depth == 0 { 5 } else { 9 }) {
        0 => Kind::Scalar(
            rng.choice([json!(true), json!(-7), json!(0.5), json!(1e300), json!(u64::MAX)]).unwrap(),
        ),
        1 | 2 => Kind::Js(text(rng)),
        3 | 4 => Kind::Scalar(text(rng).into()),
        5 | 6 => Kind::List((0..rng.usize(..4)).map(|_| tree(rng, depth - 1, at)).collect()),
        _ => {
            let keys: indexmap::IndexSet<_> = (0..rng.usize(..4)).map(|_| text(rng)).collect();
            let entry = |key| Entry { key, at: at.clone(), value: tree(rng, depth - 1, at) };
            Kind::Map(keys.into_iter().map(entry).collect())
        }
    };
    Node { kind, at: at.clone() }
}

fn random_row(rng: &mut Rng, depth: usize, at: &Position) -> Row {
    let mut row = Row::named(rng.bool().then(|| text(rng)), text(rng), at, AppliesTo::EveryAgent);
    row.disabled = rng.bool().then(|| Node { kind: Kind::Js(text(rng)), at: at.clone() });
    row.inject = (0..rng.usize(..3)).map(|_| text(rng)).collect();
    if depth > 0 && rng.usize(..4) == 0 {
        row.isolate = vec![text(rng)];
        row.group = Some((0..rng.usize(..3)).map(|_| random_row(rng, depth - 1, at)).collect());
    } else {
        row.config = Some(tree(rng, 3, at));
    }
    row
}

/// Everything about the rows but where they were written.
fn shape(rows: &[Row]) -> Value {
    let plain = |node: &Option<Node>| {
        let mut source = |node: &Node| Ok::<_, ()>(Some(json!({ "source": format!("{:?}", node.kind) })));
        node.as_ref().and_then(|node| node.to_json(&mut source).unwrap())
    };
    let of = |row: &Row| {
        json!({
            "id": row.id, "name": row.name, "config": plain(&row.config), "disabled": plain(&row.disabled),
            "isolate": row.isolate, "inject": row.inject, "rows": row.group.as_deref().map(shape),
        })
    };
    rows.iter().map(of).collect()
}

#[test]
fn a_dump_parses_back_to_the_same_tree() {
    let at = Position::line_of(&SourceFile::embedded("generated", ""), 1);
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let rows: Vec<_> = (0..rng.usize(1..4)).map(|_| random_row(&mut rng, 2, &at)).collect();
        let note = |_: &Row, indent| format!("{:indent$}# a note\n", "");
        let dump: String =
            rows.iter().map(|row| row.to_yaml(0, &|_, node| node.clone(), &note) + "\n").collect();
        let windows = format!("\u{feff}{}", dump.replace('\n', "\r\n"));
        for saved in [&dump, &windows] {
            let file = SourceFile::embedded("dump", &decode(saved.as_bytes()).unwrap());
            let parsed = file.parse().and_then(|node| Row::read_list(&node, "a dump", AppliesTo::EveryAgent));
            let parsed = parsed.unwrap_or_else(|problem| panic!("seed {seed}: {problem}\n{dump}"));
            assert_eq!(shape(&parsed), shape(&rows), "seed {seed}:\n{dump}");
        }
    }
}

/// The naive model: rows in one flat list, each with the id of its group.
#[derive(Default)]
struct Model(Vec<(Option<String>, Value)>);

impl Model {
    /// `false` if the entry must be refused.
    fn apply(&mut self, entry: &Value) -> bool {
        let id = entry["id"].as_str();
        let target = self.0.iter().position(|(_, row)| row["id"].as_str() == id);
        match (id, target, entry["insert"].get(0)) {
            (Some(_), None, _) => {}
            (_, Some(index), Some(_)) if self.0[index].1["group"] != true => return false,
            (_, _, Some(row)) if self.0.iter().any(|(_, old)| old["id"] == row["id"]) => return false,
            (_, _, Some(row)) => self.0.push((id.map(str::to_owned), row.clone())),
            (_, target, None) => {
                for (key, value) in entry.as_object().unwrap() {
                    self.0[target.unwrap()].1[key] = value.clone();
                }
            }
        }
        true
    }

    fn shape(&self, group: Option<&str>) -> Value {
        let of = |(_, row): &(_, Value)| {
            json!({
                "id": row["id"], "name": row["name"], "config": row["config"], "disabled": row["disabled"],
                "isolate": [], "inject": [], "rows": (row["group"] == true).then(|| self.shape(row["id"].as_str())),
            })
        };
        self.0.iter().filter(|(parent, _)| parent.as_deref() == group).map(of).collect()
    }
}

fn random_entry(rng: &mut Rng) -> Value {
    let (row, group) = (format!("row{}", rng.u8(..6)), format!("group{}", rng.u8(..3)));
    let config = json!({ format!("key{}", rng.u8(..3)): { format!("inner{}", rng.u8(..3)): rng.u8(..) } });
    let new = match rng.bool() {
        true => json!({ "id": row, "name": "./row.mjs", "config": config }),
        false => json!({ "id": format!("group{}", rng.u8(..3)), "name": "cordis:group", "group": true }),
    };
    match rng.u8(..9) {
        0 | 1 => json!({ "insert": [new] }),
        2 | 3 => json!({ "id": group, "insert": [new] }),
        4 => json!({ "id": row, "insert": [new] }),
        5 | 6 => json!({ "id": row, "config": config }),
        _ => json!({ "id": if rng.bool() { row } else { group }, "disabled": rng.bool() }),
    }
}

#[test]
fn patching_agrees_with_a_naive_model() {
    let warnings = Warnings::new(|_| {});
    for seed in 0..100 {
        let (mut rng, mut model, mut composition) =
            (Rng::with_seed(seed), Model::default(), Composition::default());
        for _ in 0..30 {
            let entry = random_entry(&mut rng);
            let mut patched = composition.clone();
            let patch = SourceFile::embedded("patch", &serde_yaml::to_string(&[&entry]).unwrap());
            let accepted = patched.patch(&patch, &warnings).is_ok();
            assert_eq!(accepted, model.apply(&entry), "seed {seed}: {entry}");
            if accepted {
                composition = patched;
            }
            assert_eq!(shape(&composition.rows), model.shape(None), "seed {seed}: {entry}");
        }
    }
}

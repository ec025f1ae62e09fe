//! The two promises: what was written against 0.1.0 keeps working, and what it stored keeps
//! opening. A file in `kept` changes only by an upgrade step of the changelog.

mod commands;
mod files;
mod hosts;
mod messages;

use serde_json::Value;
use std::path::{Path, PathBuf};

fn kept(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/kept");
    folder.join(name)
}

fn kept_text(name: &str) -> String {
    std::fs::read_to_string(kept(name)).unwrap()
}

/// Every number, word and null in `value`, with its JSON pointer.
fn leaves(value: &Value) -> Vec<(String, &Value)> {
    let children = match value {
        Value::Object(fields) => Vec::from_iter(fields.iter().map(|(key, it)| (key.clone(), it))),
        Value::Array(items) => Vec::from_iter((0..).map(|n: u32| n.to_string()).zip(items)),
        _ => return vec![(String::new(), value)],
    };
    let mut all = Vec::new();
    for (key, child) in children {
        let below = leaves(child).into_iter();
        all.extend(below.map(|(pointer, leaf)| (format!("/{key}{pointer}"), leaf)));
    }
    all
}

/// `today` may have more.
#[track_caller]
fn assert_includes(today: &Value, released: &Value) {
    for (pointer, leaf) in leaves(released) {
        assert_eq!(today.pointer(&pointer), Some(leaf), "{pointer}");
    }
}

//! No crate's modules import each other in a circle, so that there is an order to read them in.
//!
//! A module depends on the one that defines what it names, through any re-exports. Files must form
//! no circle, and neither must the files and whole folders that lie side by side. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Names between `::`, such as a module's from its crate's root.
type Segments = Vec<String>;
type Graph = BTreeMap<Segments, BTreeSet<Segments>>;

#[derive(Default)]
struct Module {
    /// What each `use` brings in, by the name that it gets.
    imports: BTreeMap<String, Segments>,
    /// Every path that it names, but for those that it only re-exports.
    paths: Vec<Segments>,
    children: Vec<String>,
}

/// Words, `::` and single marks, without comments and literals.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let through = |from: usize, end: &str| {
            (rest[from..].find(end)).map_or(rest.len(), |at| from + at + end.len())
        };
        let (length, kept) = match rest.as_bytes() {
            [b'/', b'/', ..] => (through(2, "\n"), false),
            [b'r', b'#', b'"', ..] => (through(3, "\"#"), false),
            [b'\'', b'\\', _, ..] => (through(3, "'"), false),
            [b'\'', _, b'\'', ..] => (3, false),
            [b'"', text @ ..] => {
                let mut escaped = false;
                let end = text.iter().position(|&byte| {
                    let ends = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    ends
                });
                (end.map_or(rest.len(), |at| at + 2), false)
            }
            [b':', b':', ..] => (2, true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(kept.then_some(&rest[..length]));
        rest = &rest[length..];
    }
    tokens
}

/// Takes a path or a tree of them off the front, and gives each with the name that it goes by.
fn take_tree(tokens: &mut &[&str], mut path: Segments) -> Vec<(String, Segments)> {
    loop {
        match tokens {
            ["{", ..] => {
                let mut leaves = Vec::new();
                while let ["{" | ",", rest @ ..] = tokens {
                    *tokens = rest;
                    if rest.first() != Some(&"}") {
                        leaves.extend(take_tree(tokens, path.clone()));
                    }
                }
                tokens.split_off_first();
                return leaves;
            }
            [name, "::", rest @ ..] => {
                path.push(name.to_string());
                *tokens = rest;
            }
            [name, "as", alias, rest @ ..] | [name @ alias, rest @ ..] => {
                path.push(name.to_string());
                let alias = alias.to_string();
                *tokens = rest;
                return vec![(alias, path)];
            }
            [] => return Vec::new(),
        }
    }
}

fn parse(source: &str) -> Module {
    let (mut module, all) = (Module::default(), tokens(source));
    let mut tokens = &all[..];
    // How deep in braces it is, and at which depth an inline module began.
    let (mut depth, mut inline) = (0, None);
    while let [first, rest @ ..] = tokens {
        let before = &all[..all.len() - tokens.len()];
        let item = before
            .rsplit(|it| [";", "{", "}"].contains(it))
            .next()
            .unwrap();
        match tokens {
            ["mod", "tests", "{", ..] => break,
            ["mod", name, ";", ..] if !item.windows(2).any(|it| it == ["(", "test"]) => {
                module.children.push(name.to_string())
            }
            ["mod", _, "{", ..] => inline = inline.or(Some(depth)),
            ["use", next, ..] | [_, next @ "::", ..] if *next != "<" => {
                let is_use = *first == "use";
                tokens = if is_use { rest } else { tokens };
                for (name, mut path) in take_tree(&mut tokens, Vec::new()) {
                    if inline.is_some() && path[0] == "super" {
                        path[0] = "self".into();
                    }
                    if !(is_use && item.contains(&"pub")) {
                        module.paths.push(path.clone());
                    }
                    if is_use && inline.is_none() {
                        module.imports.insert(name, path);
                    }
                }
                continue;
            }
            ["{", ..] => depth += 1,
            ["}", ..] => {
                depth -= 1;
                inline = inline.filter(|began| *began < depth);
            }
            // A name that it re-exports may be one that it uses too.
            [name, ..] if module.imports.contains_key(*name) => {
                module.paths.push(vec![name.to_string()])
            }
            _ => {}
        }
        tokens = rest;
    }
    module
}

/// The module that defines what `path` names in `from`; `None` for another crate's.
fn definer(all: &BTreeMap<Segments, Module>, from: &[String], path: &[String]) -> Option<Segments> {
    let [first, rest @ ..] = path else {
        return Some(from.to_vec());
    };
    let child = [from, std::slice::from_ref(first)].concat();
    match (first.as_str(), all[from].imports.get(first)) {
        ("crate", _) => definer(all, &[], rest),
        ("super", _) => definer(all, from.split_last()?.1, rest),
        ("self", _) => definer(all, from, rest),
        _ if all.contains_key(&child) && !rest.is_empty() => definer(all, &child, rest),
        (_, Some(import)) if import[0] == *first && !all.contains_key(&child) => None,
        (_, Some(import)) => definer(all, from, &[import, rest].concat()),
        _ if all.contains_key(&child) => Some(child),
        _ => Some(from.to_vec()),
    }
}

/// Each circle as the modules on it; `read` gives a module's source.
fn circles(read: impl Fn(&[String]) -> String) -> Vec<String> {
    let (mut all, mut unread) = (BTreeMap::new(), vec![Segments::new()]);
    while let Some(name) = unread.pop() {
        let module = parse(&read(&name));
        unread.extend((module.children.iter()).map(|child| [&name[..], &[child.into()]].concat()));
        all.insert(name, module);
    }
    let (mut files, mut siblings) = (Graph::new(), Graph::new());
    for (from, module) in &all {
        let definers = module
            .paths
            .iter()
            .filter_map(|path| definer(&all, from, path));
        for to in definers.filter(|to| to != from) {
            if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                (siblings.entry(from[..=fork].to_vec()).or_default()).insert(to[..=fork].to_vec());
            }
            files.entry(from.clone()).or_default().insert(to);
        }
    }
    let mut found = BTreeSet::new();
    for graph in [&files, &siblings] {
        for start in graph.keys() {
            let circle: Vec<_> = (reached(graph, start).into_iter())
                .filter(|other| reached(graph, other).contains(start))
                .map(|other| [&["crate".into()], &other[..]].concat().join("::"))
                .collect();
            found.extend((!circle.is_empty()).then(|| circle.join(", ")));
        }
    }
    found.into_iter().collect()
}

fn reached<'a>(graph: &'a Graph, start: &'a Segments) -> BTreeSet<&'a Segments> {
    let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        next.extend((graph.get(module).into_iter().flatten()).filter(|to| reached.insert(*to)));
    }
    reached
}

/// Every `src/lib.rs` and `src/main.rs` below `folder`.
fn crate_roots(folder: &Path) -> Vec<PathBuf> {
    let roots = ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root));
    let below = (folder.read_dir().into_iter().flatten().flatten())
        .filter(|entry| {
            !["target", ".git"]
                .iter()
                .any(|name| entry.file_name() == *name)
        })
        .flat_map(|entry| crate_roots(&entry.path()));
    (roots.into_iter().filter(|root| root.exists()))
        .chain(below)
        .collect()
}

#[test]
fn no_crate_has_an_import_circle() {
    let roots = crate_roots(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    assert!(roots.len() > 5, "{roots:?}");
    let mut report = String::new();
    for root in roots {
        let read = |module: &[String]| {
            let stem = root.with_file_name(module.join("/"));
            let files = match module {
                [] => vec![root.clone()],
                _ => vec![stem.join("mod.rs"), stem.with_extension("rs")],
            };
            let source = files
                .iter()
                .find_map(|file| std::fs::read_to_string(file).ok());
            source.unwrap_or_else(|| panic!("no file among {files:?}"))
        };
        for circle in circles(read) {
            report += &format!("{}: {circle}\n", root.display());
        }
    }
    assert!(report.is_empty(), "these import each other:\n{report}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_folders() {
    let found = |b: &str, inner: &str| {
        circles(|module| {
            match module.join("::").as_str() {
                "" => "mod a; mod b; pub use a::{A, Other as C};",
                "a" => "mod inner; pub struct A(crate::b::B);",
                "b" => b,
                _ => inner,
            }
            .into()
        })
    };
    assert_eq!(
        found("// crate::A\nconst B: &str = \"crate::A\";", ""),
        [""; 0]
    );
    assert_eq!(
        found("use crate::{b::{self}, C};", "")[0],
        "crate::a, crate::b"
    );
    assert_eq!(found("use super::a::inner::X;", ""), ["crate::a, crate::b"]);
    assert_eq!(found("", "use super::A;"), [""; 0]);
}

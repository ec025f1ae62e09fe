//! Every link in the manual leads to a file, and every anchor to one of its headings.

use std::fs;
use std::path::{Path, PathBuf};

fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    Vec::from_iter(entries.filter(|it| it.extension().is_some_and(|it| it == "md")))
}

/// Outside its blocks of code.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let kept = |it: &char| it.is_alphanumeric() || "-_".contains(*it);
        String::from_iter(words.replace(' ', "-").chars().filter(kept))
    };
    let text = prose(page);
    Vec::from_iter(text.lines().filter(|it| it.starts_with('#')).map(anchor))
}

#[test]
fn they_all_resolve() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut checked, mut broken) = (0, Vec::new());
    for page in ["", "docs", "docs/reference"]
        .map(|it| pages(&root.join(it)))
        .concat()
    {
        for rest in prose(&page).split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).contains(&anchor.into())
            {
                broken.push(format!("{}: {link}", page.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 30 && broken.is_empty(), "{broken:#?}");
}

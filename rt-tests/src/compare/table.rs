//! Markdown that also reads well in a terminal.

use anyhow::Result;

pub fn machine() -> Result<String> {
    let cores = std::thread::available_parallelism()?;
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let kernel = Vec::from_iter(kernel.split('.').take(2)).join(".");
    Ok(format!(
        "{cores} {} cores, Linux {kernel}",
        std::env::consts::ARCH
    ))
}

pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    mut lines: Vec<[String; COLUMNS]>,
) -> String {
    if lines.is_empty() {
        return String::new();
    }
    lines.insert(0, header.map(String::from));
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        let widths = lines.iter().map(|line| line[column].chars().count());
        widths.max().unwrap_or(0)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let join = |line: &[String; COLUMNS]| {
        let padded = (line.iter().zip(widths)).map(|(text, width)| format!("{text:width$}"));
        format!("| {} |\n", Vec::from_iter(padded).join(" | "))
    };
    lines.iter().map(join).collect()
}

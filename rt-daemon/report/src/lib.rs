//! Figures, plots and a verdict from vpace's, MangoHud's and PresentMon's frame logs.

mod cadence;
mod clock;
mod columns;
mod figures;
mod formats;
mod input;
mod label;
mod number;
mod panel;
mod pauses;
mod plot;
mod progress;
mod rows;
mod sampled;
mod series;
mod statistics;
mod table;
#[cfg(test)]
mod tests;
pub mod trial;
mod verdict;

use std::io::Read;
use std::path::Path;

use anyhow::Result;

pub use columns::Summary;
use figures::Entry;
pub use plot::PLOT_ADVICE;
pub use progress::open;
use verdict::Verdict;

/// The series of all logs read so far.
#[derive(Default)]
pub struct Report {
    series: Vec<Entry>,
    /// Where each log's series begin.
    logs: Vec<usize>,
}

impl Report {
    /// Reads one more log, and returns what its user should be warned of.
    pub fn add(&mut self, file: &str, log: impl Read) -> Result<Vec<String>> {
        let stem = Path::new(file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let (all, warnings) = formats::read(log, &stem)?;
        self.logs.push(self.series.len());
        (self.series).extend(all.into_iter().map(|series| Entry::new(file, series)));
        Ok(warnings)
    }

    pub fn is_empty(&self) -> bool {
        self.series.is_empty()
    }

    fn verdict(&self) -> Option<Verdict> {
        let [_, second] = self.logs[..] else {
            return None;
        };
        Verdict::of(&self.series[..second], &self.series[second..])
    }

    pub fn json(&self) -> Result<String> {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            verdict: Option<Verdict>,
            series: &'a [Entry],
        }
        let json = Json {
            verdict: self.verdict(),
            series: &self.series,
        };
        Ok(serde_json::to_string_pretty(&json)? + "\n")
    }

    pub fn table(&self) -> String {
        let verdict = (self.verdict()).map(|verdict| verdict.lines().join("\n  ") + "\n\n");
        let (entries, left_out) = self.longest(table::MAX_SERIES);
        verdict.unwrap_or_default() + &table::render(&entries) + &left_out
    }

    pub fn svg(&self) -> Result<String> {
        let (entries, left_out) = self.longest(plot::MAX_SERIES);
        plot::render(&entries, left_out.trim_end(), self.verdict().as_ref())
    }

    /// Resizing a window can leave hundreds of short-lived swapchains, which nobody wants to see.
    fn longest(&self, count: usize) -> (Vec<&Entry>, String) {
        let total = self.series.len();
        let mut kept = Vec::from_iter(self.series.iter().enumerate());
        kept.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.figures.intervals));
        kept.truncate(count);
        kept.sort_by_key(|&(index, _)| index);
        let left_out = (total > count).then(|| {
            format!("These are the {count} longest of {total} series; --json gives all.\n")
        });
        (
            kept.into_iter().map(|(_, entry)| entry).collect(),
            left_out.unwrap_or_default(),
        )
    }
}

/// The times between presents in a log's longest series.
pub fn frame_times_ms(log: impl Read) -> Result<Vec<f64>> {
    let all = formats::read(log, "")?.0.into_iter();
    let longest = all.max_by_key(|it| (it.kind == series::Kind::Presented, it.intervals_ms.len()));
    Ok((longest
        .into_iter()
        .flat_map(|it| it.intervals_ms)
        .map(f64::from))
    .collect())
}

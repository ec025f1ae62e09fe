//! Keeps apart the swapchains whose rows are mixed in one log.

use std::collections::HashMap;
use std::io::Read;

use anyhow::{Result, ensure};

use crate::columns::{Column, Format};
use crate::rows::{Rows, SUMS};
use crate::series::{Kind, Series};

const MAX_SWAPCHAINS: usize = 50_000;
/// The game, process and swapchain cells are each kept up to this length.
const MAX_KEY_BYTES: usize = 512;

type Key = [String; 3];

pub struct Swapchain<State> {
    key: Key,
    pub presented: Series,
    pub shown: Series,
    /// What a format remembers from one row to the next.
    pub state: State,
}

pub struct Swapchains<State> {
    format: Format,
    /// Game, process and swapchain.
    columns: [Column; 3],
    all: Vec<Swapchain<State>>,
    indices: HashMap<Key, usize>,
    current: usize,
}

impl<State: Default> Swapchains<State> {
    pub fn new(format: Format, columns: [Column; 3]) -> Self {
        Self {
            format,
            columns,
            all: Vec::new(),
            indices: HashMap::new(),
            current: 0,
        }
    }

    /// `None` for a row of sums in any language, which names no process or swapchain where others do.
    pub fn of_row(&mut self, rows: &mut Rows<impl Read>) -> Result<Option<&mut Swapchain<State>>> {
        let cells = self.columns.map(|column| {
            let cell = rows.text(column).trim_ascii();
            &cell[..cell.len().min(MAX_KEY_BYTES)]
        });
        let is_its =
            |swapchain: &Swapchain<_>| swapchain.key.each_ref().map(String::as_bytes) == cells;
        if !self.all.get(self.current).is_some_and(is_its) {
            let key = cells.map(with_plain_spaces);
            let has_ids = |key: &Key| key[1..].iter().any(|id| !id.is_empty());
            if !has_ids(&key) && self.all.first().is_some_and(|first| has_ids(&first.key)) {
                rows.warn(SUMS);
                return Ok(None);
            }
            self.current = match self.indices.get(&key) {
                Some(&index) => index,
                None => self.add(key, rows.line())?,
            };
        }
        Ok(Some(&mut self.all[self.current]))
    }

    fn add(&mut self, key: Key, line: u64) -> Result<usize> {
        let index = self.all.len();
        ensure!(
            index < MAX_SWAPCHAINS,
            "line {line}: the log has more than the limit of {MAX_SWAPCHAINS} swapchains; split it"
        );
        self.indices.insert(key.clone(), index);
        self.all.push(Swapchain {
            key,
            presented: Series::new(self.format, Kind::Presented),
            shown: Series::new(self.format, Kind::Shown),
            state: State::default(),
        });
        Ok(index)
    }

    /// Names each series after its game and, where there are several, its swapchain.
    pub fn into_series(self, unnamed: &str) -> Vec<Series> {
        let several = self.all.len() > 1;
        let named = |all: Swapchain<State>| {
            let [game, pid, swapchain] = all.key;
            let game = match game.strip_prefix('\'') {
                // The layer's guard against a spreadsheet taking the name for a formula.
                Some(guarded) if self.format == Format::Vpace => guarded,
                _ if game.is_empty() => unnamed,
                _ => &game,
            };
            let name = if several {
                format!("{game} (pid {pid}, swapchain {swapchain})")
            } else {
                game.to_owned()
            };
            [all.presented, all.shown].map(|series| Series {
                name: name.clone(),
                ..series
            })
        };
        self.all.into_iter().flat_map(named).collect()
    }
}

/// A name that has been through a web page or a spreadsheet may have any kind of space.
fn with_plain_spaces(cell: &[u8]) -> String {
    Vec::from_iter(String::from_utf8_lossy(cell).split_whitespace()).join(" ")
}

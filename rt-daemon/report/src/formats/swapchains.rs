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

type Key = [Vec<u8>; 3];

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
    pub all: Vec<Swapchain<State>>,
    indices: HashMap<Key, usize>,
    current: usize,
    /// Reused for every look-up.
    scratch: Key,
}

impl<State: Default> Swapchains<State> {
    pub fn new(format: Format, columns: [Column; 3]) -> Self {
        Self {
            format,
            columns,
            all: Vec::new(),
            indices: HashMap::new(),
            current: 0,
            scratch: Key::default(),
        }
    }

    /// `None` for a row of sums in any language, which names no process or swapchain where others do.
    pub fn of_row(&mut self, rows: &mut Rows<impl Read>) -> Result<Option<&mut Swapchain<State>>> {
        let cells = self.columns.map(|column| {
            let cell = rows.text(column).trim_ascii();
            &cell[..cell.len().min(MAX_KEY_BYTES)]
        });
        if self
            .all
            .get(self.current)
            .is_none_or(|current| current.key != cells)
        {
            for (part, cell) in self.scratch.iter_mut().zip(cells) {
                write_with_plain_spaces(cell, part);
            }
            let has_ids = |key: &Key| key[1..].iter().any(|id| !id.is_empty());
            if !has_ids(&self.scratch) && self.all.first().is_some_and(|first| has_ids(&first.key))
            {
                rows.warn(SUMS);
                return Ok(None);
            }
            self.current = match self.indices.get(&self.scratch) {
                Some(&index) => index,
                None => self.add(rows.line())?,
            };
        }
        Ok(Some(&mut self.all[self.current]))
    }

    fn add(&mut self, line: u64) -> Result<usize> {
        let index = self.all.len();
        ensure!(
            index < MAX_SWAPCHAINS,
            "line {line}: the log has more than the limit of {MAX_SWAPCHAINS} swapchains; split it"
        );
        self.indices.insert(self.scratch.clone(), index);
        self.all.push(Swapchain {
            key: self.scratch.clone(),
            presented: Series::new(self.format, Kind::Presented),
            shown: Series::new(self.format, Kind::Shown),
            state: State::default(),
        });
        Ok(index)
    }

    /// Names each series after its game and, where there are several, its swapchain.
    pub fn into_series(self, unnamed: &str) -> Vec<Series> {
        let several = self.all.len() > 1;
        let named = |Swapchain {
                         key,
                         presented,
                         shown,
                         ..
                     }| {
            let [game, pid, swapchain] = key.each_ref().map(|part| String::from_utf8_lossy(part));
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
            [presented, shown].map(|series| Series {
                name: name.clone(),
                ..series
            })
        };
        self.all.into_iter().flat_map(named).collect()
    }
}

/// A name that has been through a web page or a spreadsheet may have any kind of space.
fn write_with_plain_spaces(cell: &[u8], into: &mut Vec<u8>) {
    into.clear();
    for word in String::from_utf8_lossy(cell).split_whitespace() {
        if !into.is_empty() {
            into.push(b' ');
        }
        into.extend_from_slice(word.as_bytes());
    }
}

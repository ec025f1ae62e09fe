//! A log's whole rows, one at a time, without what people, spreadsheets and crashes put between them.

use std::io::Read;

use anyhow::{Error, Result, anyhow, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::columns::{Column, Header};
use crate::input::{Input, MAX_LINE_BYTES, TOO_LONG};
use crate::label::label;
use crate::number::Mark;

const MAX_ROWS: u64 = if cfg!(test) { 200_000 } else { 50_000_000 };
/// Rows from which the decimal mark is learnt.
const MARK_ROWS: usize = 200;

/// What spreadsheets and people write in front of a row of sums.
const SUM_LABELS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "max",
    "count",
    "summe",
    "ergebnis",
];

pub const BROKEN: &str = "left out, as the row is cut short or has more cells than the header";
pub const SUMS: &str = "left out, as it sums up other rows";
const CUT_SHORT: &str = "the log is cut short; it was read up to its last whole row";

/// Rows that share a flaw get one warning.
struct Flaw {
    text: &'static str,
    first_line: u64,
    more: u64,
}

pub struct Rows<R> {
    reader: Reader<Input<R>>,
    pub header: Header,
    header_cells: ByteRecord,
    /// The reader's line count after the header, which depends on the kind of line end.
    header_end: u64,
    head_rows: Vec<ByteRecord>,
    row: ByteRecord,
    previous: ByteRecord,
    mark: Mark,
    /// A row must reach the last column that is read.
    cells_needed: usize,
    flaws: Vec<Flaw>,
    cut_short: bool,
}

impl<R: Read> Rows<R> {
    pub fn new(log: R) -> Result<Self> {
        let input = Input::new(log)?;
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(input.delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(MAX_LINE_BYTES);
        let head = builder.from_reader(input.head()).into_byte_records();
        let mut head_rows: Vec<_> = head.skip(1).take(MARK_ROWS).collect::<Result<_, _>>()?;
        head_rows.retain(|row| !is_labelled_as_sums(row));
        let mut reader = builder.from_reader(input);
        let mut header_cells = ByteRecord::new();
        reader.read_byte_record(&mut header_cells)?;
        Ok(Self {
            header: Header::new(&header_cells),
            header_cells,
            header_end: reader.position().line(),
            reader,
            head_rows,
            row: ByteRecord::new(),
            previous: ByteRecord::new(),
            mark: Mark::Point,
            cells_needed: 0,
            flaws: Vec::new(),
            cut_short: false,
        })
    }

    pub fn columns<const N: usize>(&mut self, names: [&str; N]) -> Result<[Column; N]> {
        let mut columns = [None; N];
        for (column, name) in columns.iter_mut().zip(names) {
            *column = self.header.find(name)?;
            self.cells_needed = self.cells_needed.max(column.map_or(0, |index| index + 1));
        }
        Ok(columns)
    }

    /// Finds all the columns that will be read as numbers, and learns the decimal mark from them.
    pub fn number_columns<const N: usize>(&mut self, names: [&str; N]) -> Result<[Column; N]> {
        let columns = self.columns(names)?;
        let cells = self
            .head_rows
            .iter()
            .flat_map(|row| columns.iter().filter_map(|&column| row.get(column?)));
        self.mark = Mark::used_by(&cells.collect::<Vec<_>>()).ok_or_else(|| {
            anyhow!("the numbers are ambiguous, as both 1.234 and 1,234 occur; save them with one decimal mark and no thousands separator")
        })?;
        Ok(columns)
    }

    /// Moves to the next whole row; `false` at the end.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            std::mem::swap(&mut self.row, &mut self.previous);
            self.reader.get_mut().pending_bytes = 0;
            match self.reader.read_byte_record(&mut self.row) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => bail!("up to line {}: {error}", self.line() + 1),
            }
            let bytes = self.row.as_slice();
            if bytes.len() + self.row.len() > MAX_LINE_BYTES + 1 {
                bail!("line {}: {TOO_LONG}", self.line());
            }
            ensure!(
                self.reader.position().record() <= MAX_ROWS + 1,
                "it has more than the limit of {MAX_ROWS} rows; split it"
            );
            if is_labelled_as_sums(&self.row) {
                self.warn(SUMS);
            } else if self.reader.get_ref().ended
                && !bytes.trim_ascii().is_empty()
                && self.looks_cut()
            {
                self.cut_short = true;
            } else if !bytes.iter().any(u8::is_ascii_digit) {
                self.refuse_another_header()?;
            } else if self.row.len() < self.cells_needed || self.overflows() {
                self.warn(BROKEN);
            } else {
                return Ok(true);
            }
        }
    }

    /// Notes a flaw of this row.
    pub fn warn(&mut self, text: &'static str) {
        let first_line = self.line();
        match self.flaws.iter_mut().find(|flaw| flaw.text == text) {
            Some(flaw) => flaw.more += 1,
            None => self.flaws.push(Flaw {
                text,
                first_line,
                more: 0,
            }),
        }
    }

    /// A row with no digit is empty, a row of units, or the header again where logs were joined.
    fn refuse_another_header(&self) -> Result<()> {
        let header = Header::new(&self.row);
        ensure!(
            header == self.header || !header.is_of_a_frame_log(),
            "line {}: a second header has other columns; give each log as a file of its own",
            self.line()
        );
        Ok(())
    }

    fn overflows(&self) -> bool {
        (self.header.width()..self.row.len()).any(|index| !self.row[index].trim_ascii().is_empty())
    }

    /// Judges a last row with no line end, which editors leave as well as crashes.
    fn looks_cut(&self) -> bool {
        let last = self.row.len() - 1;
        let is_plain = |cell: &[u8]| {
            cell.iter()
                .all(|&byte| byte.is_ascii_digit() || byte == self.mark.byte())
        };
        let decimals = |cell: &[u8]| cell.iter().rev().position(|&byte| byte == self.mark.byte());
        let lost_digits = match (&self.row[last], self.previous.get(last)) {
            (cell, Some(above)) if above.len() > 1 && is_plain(cell) && is_plain(above) => {
                match decimals(above) {
                    Some(_) => decimals(cell) < decimals(above),
                    None => cell.len() < above.len(),
                }
            }
            _ => false,
        };
        lost_digits
            || self.row.len() < self.previous.len().max(self.cells_needed)
            || self.reader.get_ref().met_zeros
    }

    pub fn line(&self) -> u64 {
        let position = self.reader.position();
        // The reader counts only line feeds, which the last row, or a whole file, may lack.
        let below_header = (position.line() - self.header_end).max(position.record() - 1);
        self.reader.get_ref().header_line + below_header
    }

    #[inline]
    pub fn text(&self, column: Column) -> &[u8] {
        column
            .and_then(|index| self.row.get(index))
            .unwrap_or_default()
    }

    #[inline]
    pub fn number(&self, column: Column) -> Result<Option<f64>> {
        self.mark.parse(self.text(column)).map_err(|_| {
            let mark = char::from(self.mark.byte());
            self.refuse(column, &format!("a number such as 16{mark}7, or nothing"))
        })
    }

    /// A length of time; 0 is how loggers write that there was none.
    #[inline]
    pub fn duration(&self, column: Column) -> Result<Option<f64>> {
        match self.number(column)? {
            Some(number) if number < 0.0 => Err(self.refuse(column, "0 or more")),
            number => Ok(number.filter(|&number| number > 0.0)),
        }
    }

    #[cold]
    pub fn refuse(&self, column: Column, allowed: &str) -> Error {
        let name = column
            .and_then(|index| self.header_cells.get(index))
            .unwrap_or_default();
        let [name, value] =
            [name, self.text(column)].map(|text| label(String::from_utf8_lossy(text).trim()));
        anyhow!(
            "line {}: {name} is \"{value}\", but must be {allowed}",
            self.line()
        )
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        if self.cut_short || self.reader.get_ref().met_zeros {
            self.warn(CUT_SHORT);
        }
        let warning = |flaw: &Flaw| match flaw.more {
            0 => format!("line {}: {}", flaw.first_line, flaw.text),
            more => format!("line {} and {more} more: {}", flaw.first_line, flaw.text),
        };
        self.flaws.iter().map(warning).collect()
    }
}

fn is_labelled_as_sums(row: &ByteRecord) -> bool {
    let first = row.get(0).unwrap_or_default().trim_ascii();
    let first = first.strip_suffix(b":").unwrap_or(first);
    (SUM_LABELS.iter()).any(|label| first.eq_ignore_ascii_case(label.as_bytes()))
}

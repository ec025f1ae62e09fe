//! The bytes under the CSV reader: where the table begins, where it ends, and how long a row may be.

use std::io::{self, Chain, Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::columns::{Header, Summary, WANTED};

pub const MAX_LINE_BYTES: usize = 64 << 10;
pub const TOO_LONG: &str = "a row is longer than the limit of 64 KiB, or a quote is never closed";
/// The header is looked for, and the decimal mark learnt, in this much of a file.
const HEAD_BYTES: usize = 2 * MAX_LINE_BYTES;
const MAX_LINES_ABOVE_HEADER: usize = 100;
const DELIMITERS: [u8; 4] = *b",;\t|";

type Text<R> = DecodeReaderBytes<R, Vec<u8>>;

/// A log's text, from its header on.
pub struct Input<R> {
    text: Chain<Cursor<Vec<u8>>, Text<R>>,
    pub delimiter: u8,
    pub header_line: u64,
    /// Bytes handed out since a row was last completed. Its reader resets this.
    pub pending_bytes: usize,
    pub ended: bool,
    /// The text ended at a zero byte, which is what a file system leaves after a power cut.
    pub met_zeros: bool,
}

impl<R: Read> Input<R> {
    pub fn new(log: R) -> Result<Self> {
        let mut text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(log);
        let mut head = Vec::new();
        text.by_ref()
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)?;
        let (offset, delimiter) = find_header(&head)?;
        let lines_above = head.drain(..offset).filter(|&byte| byte == b'\n').count();
        Ok(Self {
            text: Cursor::new(head).chain(text),
            delimiter,
            header_line: lines_above as u64 + 1,
            pending_bytes: 0,
            ended: false,
            met_zeros: false,
        })
    }

    /// The header and the whole rows after it that are already in memory.
    pub fn head(&self) -> &[u8] {
        let head = self.text.get_ref().0.get_ref();
        match head.iter().rposition(is_line_end) {
            Some(end) if head.len() > MAX_LINE_BYTES => &head[..end],
            _ => head,
        }
    }
}

impl<R: Read> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The CSV reader would gather an endless line, or all that follows a stray quote, in memory.
        if self.pending_bytes > MAX_LINE_BYTES {
            return Err(io::Error::other(TOO_LONG));
        }
        let mut count = if self.met_zeros {
            0
        } else {
            self.text.read(buffer)?
        };
        if buffer[..count].contains(&0) {
            self.met_zeros = true;
            count = buffer.iter().take_while(|&&byte| byte != 0).count();
        }
        self.ended = count == 0;
        self.pending_bytes += count;
        Ok(count)
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The header's offset, and the delimiter with which it is one.
fn find_header(head: &[u8]) -> Result<(usize, u8)> {
    let (mut offset, mut lines, mut is_summary) = (0, 0, false);
    for line in head.split(is_line_end) {
        lines += usize::from(!line.is_empty());
        if lines > MAX_LINES_ABOVE_HEADER + 1 {
            break;
        }
        if line.len() > MAX_LINE_BYTES {
            bail!("this is no frame log, as {TOO_LONG}: {WANTED}");
        }
        for delimiter in DELIMITERS {
            match Header::new(line.split(|&byte| byte == delimiter)) {
                header if header.is_of_a_frame_log() => return Ok((offset, delimiter)),
                header => is_summary |= header.is_of_a_summary(),
            }
        }
        offset += line.len() + 1;
    }
    if is_summary {
        bail!(Summary);
    }
    if lines == 0 {
        bail!("the file is empty: {WANTED}");
    }
    bail!("this is no frame log: {WANTED}")
}

//! Numbers as loggers write them, and as spreadsheets save them again.

/// Larger than any count of nanoseconds in a log, and small enough that sums stay finite.
const LARGEST: f64 = 1e19;
/// Up to this many digits, and as many powers of ten, are exact in an `f64`.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];
/// MangoHud gives a frame time of 0 as `inf` fps.
const UNKNOWN: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "null", "nan", "inf"];

#[derive(Debug, PartialEq, Eq)]
pub struct NotANumber;

/// A file's decimal mark. The other one groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The mark that these cells use, or `None` if `1.234` and `1,234` both occur and nothing decides.
    pub fn used_by(cells: &[&[u8]]) -> Option<Self> {
        let fits = |mark: Self| cells.iter().filter(|cell| mark.parse(cell).is_ok()).count();
        let occurs = |mark: Self| cells.iter().any(|cell| cell.contains(&mark.byte()));
        match fits(Self::Point).cmp(&fits(Self::Comma)) {
            std::cmp::Ordering::Greater => Some(Self::Point),
            std::cmp::Ordering::Less => Some(Self::Comma),
            std::cmp::Ordering::Equal if !occurs(Self::Comma) => Some(Self::Point),
            std::cmp::Ordering::Equal if !occurs(Self::Point) => Some(Self::Comma),
            std::cmp::Ordering::Equal => None,
        }
    }

    pub fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    /// `Ok(None)` is a cell that says "unknown".
    #[inline]
    pub fn parse(self, cell: &[u8]) -> Result<Option<f64>, NotANumber> {
        match self.parse_plain(cell) {
            Some(number) => Ok(Some(number)),
            None if cell.is_empty() => Ok(None),
            None => self.parse_dressed(cell),
        }
    }

    /// Digits with at most one mark: nearly every cell. One division of exact values rounds correctly.
    #[inline]
    fn parse_plain(self, cell: &[u8]) -> Option<f64> {
        if cell.len() > EXACT_DIGITS || !cell.first()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut decimals) = (0u64, None);
        for (index, &byte) in cell.iter().enumerate() {
            if byte.is_ascii_digit() {
                digits = digits * 10 + u64::from(byte - b'0');
            } else if byte == self.byte() && decimals.is_none() {
                decimals = Some(cell.len() - index - 1);
            } else {
                return None;
            }
        }
        Some(digits as f64 / POWERS_OF_TEN[decimals.unwrap_or(0)])
    }

    fn parse_dressed(self, cell: &[u8]) -> Result<Option<f64>, NotANumber> {
        let text = str::from_utf8(cell).map_err(|_| NotANumber)?.trim();
        if UNKNOWN.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let text = text.trim_end_matches("ms").trim_end();
        let number = match text.parse() {
            Ok(number) if self == Self::Point => number,
            _ => self
                .without_grouping(text)?
                .parse()
                .map_err(|_| NotANumber)?,
        };
        if f64::abs(number) < LARGEST {
            Ok(Some(number))
        } else {
            Err(NotANumber)
        }
    }

    fn without_grouping(self, text: &str) -> Result<String, NotANumber> {
        let (whole, fraction) = match text.split_once(char::from(self.byte())) {
            Some((whole, fraction)) => (whole, format!(".{fraction}")),
            None => (text, String::new()),
        };
        let groups: Vec<&str> = whole
            .split(|c: char| c.is_whitespace() || ".,'’".contains(c))
            .collect();
        if let [first, rest @ ..] = &groups[..]
            && !rest.is_empty()
        {
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !leads || rest.iter().any(|group| group.len() != 3) {
                return Err(NotANumber);
            }
        }
        Ok(groups.concat() + &fraction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling() {
        for cell in [
            "1234.5",
            " 1234.5 ",
            "1,234.5",
            "1 234.5",
            "1.2345E+03",
            "1234.5 ms",
            "1234.50000000000000",
        ] {
            assert_eq!(
                Mark::Point.parse(cell.as_bytes()),
                Ok(Some(1234.5)),
                "{cell}"
            );
        }
        for cell in ["1234,5", "1.234,5", "1\u{a0}234,5", "1,2345E+03"] {
            assert_eq!(
                Mark::Comma.parse(cell.as_bytes()),
                Ok(Some(1234.5)),
                "{cell}"
            );
        }
        assert_eq!(Mark::Point.parse(b"NA"), Ok(None));
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for cell in [
            "16,7", "0,123", "1234,567", "1.2.3", ".", "ms", "1e300", "infinity", "1,23,456",
        ] {
            assert_eq!(
                Mark::Point.parse(cell.as_bytes()),
                Err(NotANumber),
                "{cell}"
            );
        }
        assert_eq!(Mark::Comma.parse(b"16.7"), Err(NotANumber));
    }

    #[test]
    fn the_fast_path_rounds_as_the_standard_library_does() {
        for step in 0..10_000u64 {
            let text = format!("{}.{:03}", step * 9_876_543, step % 1000);
            assert_eq!(Mark::Point.parse_plain(text.as_bytes()), text.parse().ok());
        }
    }

    #[test]
    fn the_mark_follows_from_the_cells() {
        assert_eq!(Mark::used_by(&[b"16,811", b"16,497"]), Some(Mark::Comma));
        assert_eq!(Mark::used_by(&[b"33.254", b"30,0716"]), Some(Mark::Comma));
        assert_eq!(Mark::used_by(&[b"33,254", b"30.0716"]), Some(Mark::Point));
        assert_eq!(Mark::used_by(&[b"33,254", b"30.071"]), None);
    }
}

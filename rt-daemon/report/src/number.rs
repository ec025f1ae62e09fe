//! Numbers as loggers write them, and as spreadsheets save them again.

/// Larger than any count of nanoseconds in a log, and small enough that sums stay finite.
const LARGEST: f64 = 1e19;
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
    pub fn parse(self, cell: &[u8]) -> Result<Option<f64>, NotANumber> {
        let text = str::from_utf8(cell).map_err(|_| NotANumber)?.trim();
        if UNKNOWN.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let text = text.strip_suffix("ms").map_or(text, str::trim_end);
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
    fn the_mark_follows_from_the_cells() {
        assert_eq!(Mark::used_by(&[b"16,811", b"16,497"]), Some(Mark::Comma));
        assert_eq!(Mark::used_by(&[b"33.254", b"30,0716"]), Some(Mark::Comma));
        assert_eq!(Mark::used_by(&[b"33,254", b"30.0716"]), Some(Mark::Point));
        assert_eq!(Mark::used_by(&[b"33,254", b"30.071"]), None);
    }
}

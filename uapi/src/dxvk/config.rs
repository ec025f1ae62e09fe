//! DXVK's configuration, read by the rules of its own parser.

/// Lines separated by `;`, even within quotes. They override the file's.
pub const VARIABLE: &str = crate::env::DXVK_CONFIG;
/// Names the file, in place of [`FILE`] in the game's working folder.
pub const FILE_VARIABLE: &str = "DXVK_CONFIG_FILE";
pub const FILE: &str = "dxvk.conf";

const BLANKS: [char; 3] = [' ', '\t', '\r'];

#[derive(Debug, PartialEq, Eq)]
pub struct Setting<'a> {
    /// The program whose section it stands in; `None` above the first.
    pub program: Option<&'a str>,
    /// Letter case matters.
    pub key: &'a str,
    pub value: String,
}

pub fn of_file(text: &str) -> impl Iterator<Item = Setting<'_>> {
    settings(text.split('\n'))
}

pub fn of_variable(text: &str) -> impl Iterator<Item = Setting<'_>> {
    settings(text.split(';'))
}

/// A line that is neither a section nor `key = value` counts for nothing; that is how `#` works.
fn settings<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Setting<'a>> {
    let mut program = None;
    lines.filter_map(move |line| {
        let line = line.trim_start_matches(BLANKS);
        if let Some(section) = line.strip_prefix('[') {
            program = Some(section.rsplit_once(']').unwrap_or_default().0);
            return None;
        }
        let (key, value) = line.split_once('=')?;
        let key = key.trim_end_matches(BLANKS);
        let is_key = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
        key.chars().all(is_key).then(|| Setting {
            program,
            key,
            value: unquoted(value.trim_start_matches(BLANKS)),
        })
    })
}

/// A value ends at the first blank outside quotes.
fn unquoted(text: &str) -> String {
    let mut quoted = false;
    let value = text.chars().take_while(|c| {
        quoted ^= *c == '"';
        quoted || !BLANKS.contains(c)
    });
    value.filter(|c| *c != '"').collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written<'a>(settings: impl Iterator<Item = Setting<'a>>) -> Vec<String> {
        let write = |it: Setting| format!("{}|{}|{}", it.program.unwrap_or("*"), it.key, it.value);
        settings.map(write).collect()
    }

    #[test]
    fn a_file_is_read_as_dxvk_reads_it() {
        let file = "\u{feff}lost = 1\r\n\t a.b_1 =\t\"x y\"z # note\r\n# c = 1\nd e = 1\nf\n\
            [My [1].exe] # note\r\ng=\n[open\nh = 1;i = 2";
        assert_eq!(
            written(of_file(file)),
            ["*|a.b_1|x yz", "My [1].exe|g|", "|h|1;i"]
        );
    }

    #[test]
    fn a_semicolon_ends_a_line_of_the_variable_even_in_quotes() {
        assert_eq!(
            written(of_variable("a = \"x;b = y\"; [a.exe];;c=1,d=2")),
            ["*|a|x", "*|b|y", "a.exe|c|1,d=2"]
        );
    }
}

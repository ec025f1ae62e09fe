//! Names from logs and paths, fit to be shown.

/// Names in a table or a plot are cut to this many characters.
const MAX_LABEL_CHARS: usize = 60;

/// Someone's text, made short and free of what would steer a terminal or be illegal in XML.
pub fn label(text: &str) -> String {
    let is_harmful = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut chars: Vec<char> = text.replace(is_harmful, " ").chars().collect();
    if chars.len() > MAX_LABEL_CHARS {
        // Paths and swapchains differ at their ends.
        let half = MAX_LABEL_CHARS / 2;
        chars.splice(half - 1..chars.len() - half, ['…']);
    }
    chars.into_iter().collect()
}

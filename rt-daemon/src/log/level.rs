//! How much is logged.

/// From the most severe to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

impl Level {
    /// The level among `VPACE_LOG`'s words, some of which are for the layer.
    pub(crate) fn named_in(words: &str) -> Option<Self> {
        (words.rsplit(',').find_map(Self::named)).unwrap_or(Some(Self::Info))
    }

    /// The first of `VPACE_LOG`'s words that neither the daemon nor the layer knows.
    pub(crate) fn unknown_in(words: &str) -> Option<&str> {
        let is_the_layers = |word: &str| word.is_empty() || word.eq_ignore_ascii_case("census");
        (words.split(',').map(str::trim)).find(|it| Self::named(it).is_none() && !is_the_layers(it))
    }

    fn named(word: &str) -> Option<Option<Self>> {
        match &*word.trim().to_lowercase() {
            "off" => Some(None),
            "error" => Some(Some(Self::Error)),
            "warn" => Some(Some(Self::Warn)),
            "info" => Some(Some(Self::Info)),
            "debug" => Some(Some(Self::Debug)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_is_one_word_among_others() {
        assert_eq!(Level::named_in("census, Debug"), Some(Level::Debug));
        assert_eq!(Level::named_in("census"), Some(Level::Info));
        assert_eq!(Level::named_in("off,census"), None);
    }
}

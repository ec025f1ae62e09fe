//! The `tearFree` in a game's own file of DXVK settings.
//!
//! The launcher's option overrides that file, and a launcher cannot see the file of a game that
//! Steam starts later. So the layer does what the file asks.

use crate::platform::{game_name, variable};
use vpace_uapi::dxvk::{config, files};
use vpace_uapi::env;

/// `None` where it is left to DXVK.
pub fn tear_free_in_file() -> Option<bool> {
    let path = match variable(config::FILE_VARIABLE).filter(|it| !it.is_empty()) {
        Some(named) => files::unix_path(&named.to_string_lossy())?,
        None => config::FILE.into(),
    };
    let path = files::in_any_case(&std::path::absolute(path).ok()?)?;
    tear_free(&files::read(&path)?, &game_name())
}

fn tear_free(file: &str, program: &str) -> Option<bool> {
    let settings = config::of_file(file)
        .filter(|it| it.key == env::DXVK_KEY && it.program.is_none_or(|name| name == program));
    settings.last()?.value.to_ascii_lowercase().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_for_this_program_counts() {
        let file =
            "dxvk.tearFree = TRUE\r\n[a.exe]\ndxvk.tearFree = Auto\n[b.exe]\ndxvk.tearFree=False";
        assert_eq!(
            ["a.exe", "b.exe", "c.exe"].map(|program| tear_free(file, program)),
            [None, Some(false), Some(true)]
        );
    }
}

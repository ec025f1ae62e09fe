//! What a comparison leaves in its folder.

use super::plot::{self, Chart};
use anyhow::Result;
use std::{fs, path::Path};

/// Writes the tables and the plot under `name`, and returns what to tell the user.
pub fn publish(folder: &Path, name: &str, tables: &str, chart: &Chart) -> Result<String> {
    let path = |extension| folder.join(name).with_extension(extension);
    fs::write(path("md"), tables)?;
    fs::write(path("svg"), plot::svg(chart)?)?;
    let folder = folder.display();
    Ok(format!(
        "{tables}\nThe tables and the plot are in {folder}."
    ))
}

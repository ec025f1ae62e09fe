//! Tells from a header which program wrote a log, and where the columns that matter are.

use anyhow::{Result, bail};
use serde::Serialize;

pub const WANTED: &str = "wanted are the columns vpace_log and presented_ms (vpace), or fps, elapsed, and \
    frametime or cpu_load (MangoHud), or MsBetweenPresents, or CPUBusy and CPUWait, or SwapChainAddress and FrameTime (PresentMon)";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Vpace,
    MangoHud,
    PresentMon,
}

/// A header that has all the columns of one line here is of that format.
const SIGNATURES: [(Format, &[&str]); 6] = [
    (Format::Vpace, &["vpacelog", "presentedms"]),
    (Format::MangoHud, &["fps", "frametime", "elapsed"]),
    (Format::MangoHud, &["fps", "cpuload", "elapsed"]),
    (Format::PresentMon, &["msbetweenpresents"]),
    (Format::PresentMon, &["cpubusy", "cpuwait"]),
    (Format::PresentMon, &["swapchainaddress", "frametime"]),
];

/// What version 2 of vpace's log added. Its rows may be appended to a log of version 1.
pub const VPACE_2: [&str; 2] = ["gatepoint", "engine"];

/// MangoHud writes one beside each log, so `*.csv` takes it in.
#[derive(Debug, thiserror::Error)]
#[error("passed over, as it is MangoHud's summary of a log and has no frames")]
pub struct Summary;

/// A column's position; `None` where this log does not have it.
pub type Column = Option<usize>;

/// Column names in lower case, with nothing but their letters and digits.
#[derive(Debug, PartialEq, Eq)]
pub struct Header(Vec<String>);

impl Header {
    pub fn new<'a>(cells: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let plain = |cell: &[u8]| {
            let kept = cell.iter().filter(|byte| byte.is_ascii_alphanumeric());
            kept.map(|byte| char::from(byte.to_ascii_lowercase()))
                .collect()
        };
        let mut header = Self(cells.into_iter().map(plain).collect());
        let last = header.0.iter().rposition(|name| !name.is_empty());
        let ends_as_version_1 = |&last: &usize| header.0[last] == "discarded";
        if let Some(last) = last.filter(ends_as_version_1)
            && header.has("vpacelog")
            && !VPACE_2.iter().any(|name| header.has(name))
        {
            header.0.splice(last + 1.., VPACE_2.map(String::from));
        }
        header
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|own| own == name)
    }

    pub fn is_of_a_summary(&self) -> bool {
        self.has("averagefps") && self.has("1minfps")
    }

    fn formats(&self) -> impl Iterator<Item = Format> {
        SIGNATURES
            .into_iter()
            .filter(|(_, names)| names.iter().all(|name| self.has(name)))
            .map(|(format, _)| format)
    }

    pub fn is_of_a_frame_log(&self) -> bool {
        self.formats().next().is_some()
    }

    pub fn format(&self) -> Result<Format> {
        let Some(format) = self.formats().next() else {
            bail!("this is no frame log: {WANTED}");
        };
        if self.formats().any(|other| other != format) {
            bail!("the header is ambiguous, as it has the columns of two programs: {WANTED}");
        }
        Ok(format)
    }

    pub fn find(&self, name: &str) -> Result<Column> {
        let mut positions = (0..self.0.len()).filter(|&index| self.0[index] == name);
        match (positions.next(), positions.next()) {
            (Some(first), Some(second)) => bail!(
                "the header is ambiguous, as columns {} and {} are both {name}; remove one: {WANTED}",
                first + 1,
                second + 1
            ),
            (only, _) => Ok(only),
        }
    }
}

//! What the kernel and an X server both say of an output.

use vpace_uapi::{Grid, Span};

/// What tells an output from the others, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// Only a name that is the connector's: X drivers have names and numbers of their own.
    pub name: Option<String>,
    pub connector_id: Option<u32>,
    /// The monitor's first block, which holds its serial number.
    pub edid: Option<[u8; 128]>,
}

impl Identity {
    /// Whether something is known of both, and all that is agrees.
    pub fn matches(&self, other: &Self) -> bool {
        // GNOME says HDMI-1 for the kernel's HDMI-A-1.
        let plain = |it: &Self| Some(it.name.as_ref()?.to_lowercase().replace("hdmi-a-", "hdmi-"));
        let agreements = [
            plain(self).zip(plain(other)).map(|(a, b)| a == b),
            (self.connector_id.zip(other.connector_id)).map(|(a, b)| a == b),
            self.edid.zip(other.edid).map(|(a, b)| a == b),
        ];
        agreements.contains(&Some(true)) && !agreements.contains(&Some(false))
    }
}

/// What makes a mode's period, for the kernel and for RandR alike.
pub struct Timings {
    pub clock_hz: u64,
    pub htotal: u16,
    pub vtotal: u16,
    pub interlaced: bool,
    pub double_scan: bool,
}

impl Timings {
    /// `None` for a mode that names no rate.
    pub fn period(&self) -> Option<Span> {
        let scans = if self.double_scan { 2.0 } else { 1.0 };
        let fields = if self.interlaced { 2.0 } else { 1.0 };
        let pixels = f64::from(self.htotal) * f64::from(self.vtotal) * scans / fields;
        Some(Span::from_hz(self.clock_hz as f64 / pixels)).filter(|it| Grid::PERIODS.contains(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_modes_period_comes_from_its_timings() {
        let hz = |clock_hz, interlaced| {
            let timings = Timings {
                clock_hz,
                htotal: 2200,
                vtotal: 1125,
                interlaced,
                double_scan: false,
            };
            timings.period().map(|period| period.as_hz().round())
        };
        assert_eq!(hz(148_500_000, false), Some(60.0));
        assert_eq!(hz(74_250_000, true), Some(60.0));
        assert_eq!(hz(0, false), None);
    }
}

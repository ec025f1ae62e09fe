//! What DXVK and vkd3d-proton read from their environment, as far as it bears on pacing.

use super::kinds::Shape;
use super::options::Options;
use vpace_uapi::PresentMode;

/// The most frames that DXGI lets a game queue.
const MOST_FRAMES: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// In place of the game's.
    pub mode: Option<PresentMode>,
    /// DXVK's option, where it is not left to `Auto`.
    pub tear_free: Option<bool>,
    /// How many frames the game's thread may have handed over and not seen finished, when it
    /// begins the next.
    pub frames_ahead: u64,
}

impl Settings {
    pub fn read(shape: Shape, options: &Options) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        match shape {
            Shape::Dxvk => {
                let path = Some(variable("DXVK_CONFIG_FILE")).filter(|path| !path.is_empty());
                let file = std::fs::read(path.as_deref().unwrap_or("dxvk.conf"));
                let file = String::from_utf8_lossy(&file.unwrap_or_default()).into_owned();
                let lines = variable("DXVK_CONFIG");
                let lines = if options.old_dxvk { "" } else { &lines };
                Self::dxvk(&file, lines, options.frame_latency)
            }
            Shape::Vkd3d => Self::vkd3d(
                &variable("VKD3D_SWAPCHAIN_PRESENT_MODE"),
                &variable("VKD3D_SWAPCHAIN_LATENCY_FRAMES"),
            ),
            _ => Self::default(),
        }
    }

    fn dxvk(file: &str, variable: &str, frame_latency: u64) -> Self {
        let value = |key| last_value(variable.split(';'), key).or(last_value(file.lines(), key));
        let number = |key| value(key)?.parse::<u64>().ok();
        let limit = number("dxgi.maxFrameLatency").filter(|&frames| frames > 0);
        Self {
            mode: number("dxgi.syncInterval").map(|interval| match interval {
                0 => PresentMode::Immediate,
                _ => PresentMode::Fifo,
            }),
            tear_free: value("dxvk.tearFree").and_then(|it| it.to_lowercase().parse().ok()),
            frames_ahead: frame_latency.min(limit.unwrap_or(MOST_FRAMES)),
        }
    }

    fn vkd3d(mode: &str, latency: &str) -> Self {
        let latency = (latency.parse().ok()).filter(|frames| (1..=MOST_FRAMES).contains(frames));
        Self {
            mode: match mode {
                "FIFO" => Some(PresentMode::Fifo),
                "FIFO_RELAXED" => Some(PresentMode::Relaxed),
                "MAILBOX" => Some(PresentMode::Mailbox),
                "IMMEDIATE" => Some(PresentMode::Immediate),
                _ => None,
            },
            tear_free: None,
            // Unlike DXVK's, its limit counts the frame that is about to begin.
            frames_ahead: latency.unwrap_or(3) - 1,
        }
    }
}

/// Of `key = value` lines. Those under another program's `[name]` do not count.
fn last_value<'a>(lines: impl Iterator<Item = &'a str>, key: &str) -> Option<&'a str> {
    let (mut applies, mut found) = (true, None);
    for line in lines.map(str::trim) {
        if line.starts_with('[') {
            applies = line == "[vpace-guest]";
        } else if let Some((name, value)) = line.split_once('=')
            && applies
            && name.trim_end() == key
        {
            let word = value.split_whitespace().next().unwrap_or_default();
            found = Some(word.trim_matches('"'));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use PresentMode::{Fifo, Immediate};

    #[test]
    fn dxvk_takes_the_last_word_and_the_variable_over_the_file() {
        let read = |file, variable| {
            let settings = Settings::dxvk(file, variable, 2);
            (settings.mode, settings.frames_ahead)
        };
        let file = "dxgi.syncInterval = 0\r\n[other.exe]\ndxgi.maxFrameLatency = 1\n";
        assert_eq!(read("", ""), (None, 2));
        assert_eq!(read(file, "dxgi.maxFrameLatency=3"), (Some(Immediate), 2));
        let variable = "dxgi.maxFrameLatency=1; dxgi.syncInterval = \"1\"";
        assert_eq!(read(file, variable), (Some(Fifo), 1));
        let taken_back = "dxgi.syncInterval=1;dxgi.syncInterval=-1";
        assert_eq!(read(file, taken_back), (None, 2));
    }

    #[test]
    fn vkd3d_ignores_what_it_does_not_know() {
        let read = |mode, latency| {
            let settings = Settings::vkd3d(mode, latency);
            (settings.mode, settings.frames_ahead)
        };
        assert_eq!(read("FIFO", "1"), (Some(Fifo), 0));
        assert_eq!(read("fifo", "0"), (None, 2));
    }
}

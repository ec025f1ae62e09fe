//! The command line.

use super::command::{COMMANDS, Cue, percent};
use super::kinds::{Call, FloorKnows, Latency, Platform, Remake, Shape, Share, positive};
use super::opengl_options::OpenGl;
use super::work::{Stall, Work};
use clap::Parser;
use std::path::PathBuf;
use vpace_uapi::PresentMode;

/// A scripted Vulkan or OpenGL game, for testing and measuring frame limiters.
///
/// It fails on any result that Vulkan does not allow, and ends with one line of JSON.
#[derive(Clone, Debug, Parser)]
#[command(name = "vpace-guest", version)]
#[command(after_help = "Example:\n  \
    vpace run --cap 30 -- vpace-guest --mode mailbox --work 12+-1 --seconds 5 --record frames.csv")]
pub struct Options {
    /// Where to present [default: wayland or x11, whichever the environment names, else headless]
    #[arg(long)]
    pub platform: Option<Platform>,
    /// fifo, relaxed, mailbox or immediate
    #[arg(long, default_value = "fifo")]
    pub mode: PresentMode,
    /// Images to ask for [default: the fewest that will do, or as many as the translator would]
    #[arg(long, value_parser = 1..=16)]
    pub images: Option<i64>,
    /// The window's width and height
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub size: u16,
    #[arg(long, default_value = "serial")]
    pub shape: Shape,
    /// Stop after this many frames [default: never, or at the end of --replay]
    #[arg(long)]
    pub frames: Option<u64>,
    /// Stop this long after the first frame
    #[arg(long, value_parser = positive)]
    pub seconds: Option<f64>,
    /// Write a CSV row for each frame, as it ends
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Clear each frame to the colour that the panel reads as its number, and print when it read input
    #[arg(long)]
    pub photodiode: bool,
    #[arg(long, help = format!("Obey lines on standard input: {COMMANDS}"))]
    pub commands: bool,
    /// Obey one of those commands at this frame, such as 60:shape=dxvk; may be repeated
    #[arg(long, value_name = "FRAME:COMMAND")]
    pub at: Vec<Cue>,

    /// A frame's cost in ms: 12, 12+-1 (normal) or 10..14 (uniform); game:MEAN:SEED, as a real
    /// game's; or KIND@CAP, where KIND is bimodal, every8, over4, scenes, rare, longtail or brink
    #[arg(long, default_value = "0", help_heading = "Work")]
    pub work: Work,
    /// Take costs from any frame log that `vpace report` reads, or from one cost in ms a line
    #[arg(long, value_name = "FILE", conflicts_with = "work")]
    pub replay: Option<PathBuf>,
    /// Read input as soon as the present returns, and do this much of a serial game's work before
    /// the acquire [default: read input after the acquire]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub before_acquire: Option<u8>,
    /// Give the GPU this much real work in each frame
    #[arg(long, value_name = "MS", value_parser = positive)]
    pub gpu: Option<f64>,
    /// Make that work the number of fills that an earlier run printed, so that both have the same
    #[arg(long, requires = "gpu")]
    pub gpu_fills: Option<u32>,
    /// Frames of a serial game that the GPU may have at once
    #[arg(long, default_value_t = 1, value_parser = 1..=2)]
    pub in_flight: i64,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Add MS to frame N (N:MS), or to every N-th frame (%N:MS); may be repeated
    #[arg(long)]
    pub stall: Vec<Stall>,
    /// The game's own limiter: it sleeps before it reads input, on its own clock
    #[arg(long, value_name = "FPS", value_parser = positive)]
    pub pace: Option<f64>,

    /// Be the floor: time each frame for a display with this period
    #[arg(long, value_name = "PERIOD_NS", conflicts_with = "pace")]
    #[arg(help_heading = "The floor", value_parser = 950_000..=100_000_000)]
    pub floor: Option<i64>,
    /// The time of any one vblank, on CLOCK_MONOTONIC
    #[arg(long, value_name = "NS", default_value_t = 0, requires = "floor")]
    pub floor_anchor: u64,
    /// Vblanks for each frame
    #[arg(long, default_value_t = 1, requires = "floor", value_parser = 1..=1000)]
    pub floor_divisor: i64,
    /// How long before its vblank a frame's work ends
    #[arg(long, value_name = "MS", default_value_t = 5.5, requires = "floor")]
    #[arg(value_parser = positive)]
    pub floor_lead: f64,
    /// What it knows of its work
    #[arg(long, default_value = "costs", requires = "floor")]
    pub floor_knows: FloorKnows,

    /// Use vkAcquireNextImage2KHR
    #[arg(long, help_heading = "Habits")]
    pub acquire2: bool,
    /// Acquire timeouts, taken in turn by frame; an acquire is retried until it succeeds
    #[arg(long, value_name = "NS", value_delimiter = ',')]
    pub timeout: Vec<u64>,
    /// Images held at once
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=8))]
    pub hold: u32,
    /// Windows, all shown by one present
    #[arg(long, default_value_t = 1, value_parser = 1..=16)]
    pub windows: i64,
    /// Threads, each running the whole script in windows of its own
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=16))]
    pub threads: u32,
    /// What the threads have in common
    #[arg(long, default_value = "device")]
    pub share: Share,
    /// Make a new swapchain every N frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub remake_every: Option<u64>,
    /// How --remake-every does that
    #[arg(long, default_value = "old")]
    pub remake: Remake,
    /// Run the script this often, unloading the Vulkan loader in between
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// Run each round after the first in a forked child
    #[arg(long)]
    pub fork_rounds: bool,
    /// At frame N, fork a child that exits at once, through the C library's exit handlers
    #[arg(long, value_name = "N")]
    pub fork_at: Option<u64>,
    /// With --shape present-wait, wait for the present this many frames back
    #[arg(long, default_value_t = 0)]
    pub wait_lag: u64,
    /// As a translator, do without present wait even where it is offered
    #[arg(long)]
    pub no_present_wait: bool,
    /// Be DXVK 2.2, which reads no options from its environment
    #[arg(long)]
    pub old_dxvk: bool,
    /// With --shape dxvk, the frames that may be unfinished when the game begins one
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..=16))]
    pub frame_latency: u64,
    /// Wait for presents with vkWaitForPresent2KHR
    #[arg(long)]
    pub wait2: bool,
    /// With --shape present-wait, give up on a wait after this long [default: never]
    #[arg(long, value_name = "NS")]
    pub wait_timeout: Option<u64>,
    /// Ask to sleep before reading input
    #[arg(long)]
    pub latency: Option<Latency>,
    /// The game's own cap, given through --latency
    #[arg(long, value_name = "FPS", default_value_t = 0, requires = "latency")]
    pub latency_cap: u32,
    /// With --latency, leave out, repeat and muddle its calls, and remake the swapchain in a sleep
    #[arg(long, requires = "latency")]
    pub bad_markers: bool,
    /// Present this many images back to back for each frame of a serial game, as a frame generator
    /// does; with Reflex, each is marked as vkd3d-proton marks it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = 1..=4)]
    pub generate: i64,
    /// Number each present and read its timing through VK_GOOGLE_display_timing
    #[arg(long)]
    pub display_timing: bool,
    /// Chain a structure from an extension that nobody knows to these calls
    #[arg(long, value_delimiter = ',')]
    pub unknown_node: Vec<Call>,
    /// Ask for a present mode from that extension, which only the test driver takes
    #[arg(long, conflicts_with = "mode")]
    pub unknown_mode: bool,
    /// Make the swapchain for VK_EXT_present_timing, which only the test driver takes, and give
    /// presents a target time from frame N on; --shape vkd3d gives one only under FIFO
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "0")]
    pub timed_presents: Option<u64>,

    #[command(flatten)]
    pub(super) opengl: OpenGl,
}

impl Options {
    pub(super) fn engine_version(&self) -> u32 {
        ash::vk::make_api_version(0, 2, if self.old_dxvk { 2 } else { 6 }, 0)
    }

    pub fn platform(&self) -> Platform {
        let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.platform {
            Some(platform) => platform,
            None if set("WAYLAND_DISPLAY") => Platform::Wayland,
            None if set("DISPLAY") => Platform::X11,
            None => Platform::Headless,
        }
    }
}

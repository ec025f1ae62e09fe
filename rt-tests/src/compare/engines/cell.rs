//! Which game, through what, at which rate, and under which limiter.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::fmt;
use vpace_uapi::Span;

/// A game and its way to the display.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stack {
    D3d11,
    D3d9,
    Godot,
    D3d11Gamescope,
    GodotGamescope,
    D3d11Xwayland,
    GodotXwayland,
    GodotOpengl,
    D3d11Reflex,
    /// `vpace-guest`, whose game thread runs ahead. Its own limiter is Mesa's Anti-Lag layer
    AntiLag,
    /// `vpace-guest`, on one thread
    Scripted,
    /// On vkd3d-proton, which `make compare-d3d12` sets up
    D3d12,
    D3d12Gamescope,
    /// With most of each frame's cost on a played GPU, which finishes after the present returns
    D3d12Gpu,
    /// With vpace below gamescope's layer
    D3d11Below,
    /// With vpace below gamescope's layer
    GodotBelow,
    /// `vkcube` does not number its frames, so only its commits can be counted.
    #[value(skip)]
    CubeGamescope,
    #[value(skip)]
    CubeBelow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Engine {
    D3d11,
    D3d11Reflex,
    D3d12,
    D3d12Gpu,
    D3d9,
    Godot,
    GodotOpengl,
    Guest,
    Scripted,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Wayland,
    Xwayland,
    Gamescope,
    BelowGamescope,
}

impl Stack {
    pub(super) fn parts(self) -> (Engine, Route) {
        match self {
            Self::D3d11 => (Engine::D3d11, Route::Wayland),
            Self::D3d9 => (Engine::D3d9, Route::Wayland),
            Self::Godot => (Engine::Godot, Route::Wayland),
            Self::D3d11Gamescope => (Engine::D3d11, Route::Gamescope),
            Self::GodotGamescope => (Engine::Godot, Route::Gamescope),
            Self::D3d11Xwayland => (Engine::D3d11, Route::Xwayland),
            Self::GodotXwayland => (Engine::Godot, Route::Xwayland),
            Self::GodotOpengl => (Engine::GodotOpengl, Route::Wayland),
            Self::D3d11Reflex => (Engine::D3d11Reflex, Route::Wayland),
            Self::AntiLag => (Engine::Guest, Route::Wayland),
            Self::Scripted => (Engine::Scripted, Route::Wayland),
            Self::D3d12 => (Engine::D3d12, Route::Wayland),
            Self::D3d12Gamescope => (Engine::D3d12, Route::Gamescope),
            Self::D3d12Gpu => (Engine::D3d12Gpu, Route::Wayland),
            Self::D3d11Below => (Engine::D3d11, Route::BelowGamescope),
            Self::GodotBelow => (Engine::Godot, Route::BelowGamescope),
            Self::CubeGamescope => (Engine::Cube, Route::Gamescope),
            Self::CubeBelow => (Engine::Cube, Route::BelowGamescope),
        }
    }

    /// Six such games fill two cores.
    pub(super) fn is_heavy(self) -> bool {
        self.parts().0 == Engine::Godot
    }

    /// Godot's X event thread spins while another has a reply to read.
    pub(super) fn spins(self) -> bool {
        matches!(self.parts(), (Engine::Godot, route) if route != Route::Wayland)
    }

    /// What the floor allows from the end of a frame's work to its commit.
    pub(super) fn overhead(self) -> Span {
        match self.parts() {
            (_, Route::Xwayland) => Span::from_us(2_500),
            (Engine::Guest | Engine::Scripted, _) => Span::from_us(1_000),
            _ => Span::from_us(2_000),
        }
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (engine, route) = self.parts();
        let engine = match engine {
            Engine::D3d11 => "D3D11",
            Engine::D3d11Reflex => "D3D11 Reflex",
            Engine::D3d12 => "D3D12",
            Engine::D3d12Gpu => "D3D12 on its GPU",
            Engine::D3d9 => "D3D9",
            Engine::Godot => "Godot",
            Engine::GodotOpengl => "Godot OpenGL",
            Engine::Guest => "scripted, Anti-Lag",
            Engine::Scripted => "scripted",
            Engine::Cube => "vkcube",
        };
        let route = match route {
            Route::Wayland => "",
            Route::Xwayland => " Xwayland",
            Route::Gamescope => " gamescope",
            Route::BelowGamescope => " below gamescope",
        };
        write!(f, "{engine}{route}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Rate {
    /// On 60.1 Hz, with 10 ± 1 ms of work
    #[value(name = "30")]
    Thirty,
    /// On 120.127 Hz, with 6 ± 0.8 ms of work
    #[value(name = "60")]
    Sixty,
    /// On 120.127 Hz, with 3 ± 0.4 ms of work
    Uncapped,
    /// The same, for Direct3D 11 and 12, and the GPU is busy for far longer
    GpuBound,
    /// As gpu-bound, but vpace gets a cap of 60, which the game cannot reach, and no other option
    BeyondReach,
}

impl Rate {
    pub fn cap(self) -> Option<u32> {
        match self {
            Self::Thirty => Some(30),
            Self::Sixty => Some(60),
            Self::Uncapped | Self::GpuBound | Self::BeyondReach => None,
        }
    }

    pub fn hz(self) -> f64 {
        match self {
            Self::Thirty => 60.1,
            _ => 120.127,
        }
    }

    pub(super) fn period(self) -> Span {
        Span::from_hz(self.hz())
    }

    /// The mean and the standard deviation.
    pub(super) fn work(self) -> (Span, Span) {
        let (mean, deviation) = match self {
            Self::Thirty => (10_000, 1_000),
            Self::Sixty => (6_000, 800),
            Self::Uncapped | Self::GpuBound | Self::BeyondReach => (3_000, 400),
        };
        (Span::from_us(mean), Span::from_us(deviation))
    }

    /// Vblanks for each frame.
    pub(super) fn divisor(self) -> Option<i64> {
        Some((self.hz() / f64::from(self.cap()?)).round() as i64)
    }

    /// The time in which the cap's own clock slips one period against the display.
    pub(super) fn beat(self) -> Option<Span> {
        let slip_hz = self.hz() - f64::from(self.cap()?) * self.divisor()? as f64;
        Some(Span::from_hz(slip_hz))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Vsync {
    Off,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// The game's own limiter
    Own,
    /// MangoHud, sleeping after the present
    Late,
    /// MangoHud, sleeping before the present
    Early,
    /// No limiter and no vpace, in the uncapped cells
    Bare,
    /// `vpace run`, with no option but the cap
    Vpace,
    /// `vpace run` with no cap, which a test gives later
    #[value(skip)]
    CapInPlay,
    /// Only the variables of `vpace env`, beside a daemon that runs already
    Env,
    /// `vpace run`, from the build that `--baseline` names
    Baseline,
    /// The game is told the grid and its own costs
    Floor,
}

impl Method {
    /// It slips against the display, so it is only itself over a whole beat.
    pub(super) fn keeps_its_own_clock(self) -> bool {
        matches!(self, Self::Own | Self::Late | Self::Early)
    }

    pub(super) fn is_vpace(self) -> bool {
        matches!(self, Self::Vpace | Self::Env | Self::Baseline)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Own => "own limiter",
            Self::Late => "MangoHud late",
            Self::Early => "MangoHud early",
            Self::Bare => "without vpace",
            Self::Vpace => "vpace",
            Self::CapInPlay => "vpace, cap in play",
            Self::Env => "vpace env",
            Self::Baseline => "baseline",
            Self::Floor => "floor",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    pub stack: Stack,
    pub rate: Rate,
    pub vsync: Vsync,
    /// Which of the replayed captures gives its costs, from 1.
    pub capture: Option<usize>,
}

impl Cell {
    pub fn new(stack: Stack, rate: Rate, vsync: Vsync) -> Self {
        Self {
            stack,
            rate,
            vsync,
            capture: None,
        }
    }

    pub(super) fn has(self, method: Method) -> bool {
        match method {
            Method::Vpace | Method::Baseline => true,
            Method::Bare => self.rate.cap().is_none(),
            _ => self.rate.cap().is_some(),
        }
    }

    /// For the files of its run under `method`.
    pub(super) fn file_stem(self, method: Method) -> String {
        [
            name(self.stack),
            name(self.rate),
            name(self.vsync),
            name(method),
        ]
        .join("-")
            + &self
                .capture
                .map_or(String::new(), |number| format!("-{number}"))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let vsync = if self.vsync == Vsync::On {
            ", VSync"
        } else {
            ""
        };
        let capture = (self.capture).map_or(String::new(), |number| format!(", capture {number}"));
        f.pad(&format!(
            "{}, {}{vsync}{capture}",
            self.stack,
            name(self.rate)
        ))
    }
}

/// As the command line spells it.
pub(super) fn name(value: impl ValueEnum) -> String {
    (value.to_possible_value()).map_or(String::new(), |value| value.get_name().into())
}

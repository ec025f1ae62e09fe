//! Starts a real game on a panel of its own, from what `make engines` has set up.
//!
//! The games print `input FRAME NANOSECONDS` for each frame, and the real ones take whole
//! numbers from these variables, where a missing one is 0:
//!
//! | variable | meaning |
//! |---|---|
//! | `GAME_WORK_NS`, `GAME_DEVIATION_NS`, `GAME_SEED` | each frame's work, which is normal and slept |
//! | `GAME_COSTS` | no number: a file with each frame's work in ns, one a line, to go round in its place |
//! | `GAME_CAP` | the game's own limiter |
//! | `GAME_FLOOR_START_NS`, `GAME_FLOOR_INTERVAL_NS` | when the floor starts its frames |
//! | `GAME_DIRECT3D`, `GAME_VSYNC`, `GAME_REFLEX` | Direct3D only: 9 or 11; the sync interval, which a digit on standard input changes; a switch |
//! | `GAME_SHADER_TURNS` | Direct3D 11 and 12 only: the turns of a loop that each pixel runs |
//! | `GAME_RESIZE_EVERY` | Direct3D 9 and 11 only: the frames between two changes of size |
//! | `GAME_FOLDER` | no number: a folder to enter after the limiter has started, as Steam does |
//! | `GAME_BOOT_NS` | Godot only: the wall clock at the monotonic clock's zero |

use super::cell::{Cell, Engine, Method, Rate, Route, Stack, Vsync, name};
use crate::guest::Work;
use crate::harness::{Bed, Driver, Process, built, start_xwayland, testbed};
use crate::latch_point::LatchModel;
use crate::panel::{self, Panel, Quirk};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use vpace_uapi::{Grid, Span, os::now};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, PropMode};
use x11rb::wrapper::ConnectionExt as _;

const LAYERS: &str = "vulkan/implicit_layer.d";
const MANGOHUD: &str = "/usr/lib/x86_64-linux-gnu/mangohud";
/// About 20 ms a frame on one core.
const SHADER_TURNS: u32 = 300;

/// What the played GPU needs for a frame of a game that it holds back.
const SLOW_GPU: Span = Span::from_ms(20);

/// A running game, and all that it runs on. The fields are in the order in which they must end.
pub struct Game {
    pub(super) process: Process,
    _xwayland: Option<Process>,
    pub(super) panel: Panel,
    pub(super) bed: Bed,
    pub(super) cell: Cell,
}

impl Game {
    /// On a panel whose vblanks are `vblanks`. `variables` override the cell's, and `vpace` is the
    /// command for a method that runs one.
    pub(super) fn start_on(
        cell: Cell,
        method: Method,
        vblanks: Grid,
        variables: &[(&str, &str)],
        vpace: &Path,
        replay: Option<&Work>,
    ) -> Result<Self> {
        let panel = Panel::start(panel::Options {
            grid: vblanks,
            ..panel::Options::new(cell.rate.hz())?
        })?;
        // Otherwise Godot answers VSync off with FIFO.
        panel.add_quirk(Quirk::OffersTearing)?;
        let mut bed = Bed::new().panel(&panel);
        let (engine, route) = cell.stack.parts();
        let (mut mean, deviation) = cell.rate.work();
        if engine == Engine::D3d12Gpu {
            // The floor's frames cost the same in all.
            let share = cell.rate.cap().map(|_| mean * 3 / 4);
            mean -= share.unwrap_or_default();
            bed = bed.driver(Driver {
                gpu_ms: Some(share.unwrap_or(SLOW_GPU).as_ms_f64()),
                ..Driver::default()
            });
        }
        let mut command = enter(&bed)?;
        let xwayland = match route {
            Route::Wayland => None,
            _ => Some(add_xwayland(&mut command, &bed, &panel, route)?),
        };
        let (usual, noise) = cell.rate.work();
        let allowance = replay.map_or(usual + noise * 3, Work::allowance);
        add_limiter(&mut command, &bed, cell, method, vpace)?;
        if let Some((_, folder)) = variables.iter().find(|it| it.0 == "GAME_FOLDER") {
            command.args(["env", "--chdir", folder]);
        }
        if method == Method::Floor {
            add_floor(&mut command, cell, vblanks, allowance)?;
        }
        let mut work = format!("--work={}+-{}", mean.as_ms_f64(), deviation.as_ms_f64());
        if let Some(Work::Replay(costs)) = replay {
            let lines = |unit: f64| {
                String::from_iter(
                    costs
                        .iter()
                        .map(|ms| format!("{}\n", (ms * 1e6).round() / unit)),
                )
            };
            command.env("GAME_COSTS", bed.write("costs.ns", &lines(1.0)));
            work = format!("--replay={}", bed.write("costs.ms", &lines(1e6)).display());
        }
        set(&mut command, "GAME_WORK_NS", mean.as_ns());
        set(&mut command, "GAME_DEVIATION_NS", deviation.as_ns());
        match engine {
            Engine::Cube => {
                command.args("vkcube --wsi xcb --width 128 --height 128".split(' '));
            }
            Engine::Godot | Engine::GodotOpengl => add_godot(&mut command, &bed, cell)?,
            Engine::Guest | Engine::Scripted => {
                add_guest(&mut command, &bed, cell, method, vblanks, &work)?
            }
            _ => add_direct3d(&mut command, &bed, cell)?,
        }
        Ok(Self {
            process: Process::spawn(command.envs(variables.iter().copied())),
            _xwayland: xwayland,
            panel,
            bed,
            cell,
        })
    }

    /// Godot's X event thread spins while its main thread has a reply to read, and with no core to
    /// spare takes that thread's. This lets the main thread alone go first, where that is allowed.
    pub(super) fn outrank_spinning_thread(&self) {
        let group = self.process.pid().to_string();
        let found = Command::new("pgrep")
            .args(["--exact", "--pgroup", &group, "godot"])
            .output();
        let pids = found.map_or(Vec::new(), |found| found.stdout);
        for pid in String::from_utf8_lossy(&pids).lines() {
            let _ = Command::new("chrt")
                .args(["--reset-on-fork", "--rr", "--pid", "1", pid])
                .status();
        }
    }
}

fn engines() -> PathBuf {
    testbed().join("engines")
}

/// The packages that the games run on, each with its version.
pub(super) fn versions() -> Result<String> {
    let path = engines().join("root/versions");
    fs::read_to_string(&path).with_context(|| format!("no {path:?}: run `make engines`"))
}

/// A command whose arguments are a program to run among the unpacked packages.
fn enter(bed: &Bed) -> Result<Command> {
    versions()?;
    let mut command = bed.command(engines().join("enter.sh"));
    // Compiling shaders would be most of a start.
    (command.env_remove("MESA_SHADER_CACHE_DISABLE"))
        .env("MESA_SHADER_CACHE_DIR", engines().join("root/cache"));
    // The windows are too small to gain from lavapipe's threads.
    command.env("LP_NUM_THREADS", "0");
    Ok(command)
}

fn set(command: &mut Command, variable: &str, value: impl ToString) {
    command.env(variable, value.to_string());
}

/// Shows the loader one of the unpacked layers, in `folder` of the bed's home.
fn add_layer(bed: &Bed, folder: &str, manifest: &str) -> Result<()> {
    let text = fs::read_to_string(engines().join("root/usr/share").join(LAYERS).join(manifest))?;
    bed.write(&format!("{folder}/{LAYERS}/{manifest}"), &text);
    Ok(())
}

fn add_xwayland(command: &mut Command, bed: &Bed, panel: &Panel, route: Route) -> Result<Process> {
    let (server, display) = start_xwayland(&mut enter(bed)?);
    command
        .env("DISPLAY", &display)
        .env_remove("WAYLAND_DISPLAY");
    if route == Route::Xwayland {
        // A desktop's callbacks keep a fixed distance from the vblank; gamescope's latch does not.
        panel.add_quirk(Quirk::CallbacksAtVblank)?;
        return Ok(server);
    }

    let (connection, screen) = x11rb::connect(Some(&display))?;
    let root = connection.setup().roots[screen].root;
    let id = connection
        .intern_atom(false, b"GAMESCOPE_XWAYLAND_SERVER_ID")?
        .reply()?
        .atom;
    (connection.change_property32(PropMode::REPLACE, root, id, AtomEnum::CARDINAL, &[0])?)
        .check()?;
    (command.env("GAMESCOPE_WAYLAND_DISPLAY", panel.socket()))
        .env("ENABLE_GAMESCOPE_WSI", "1")
        .env("GAMESCOPE_WSI_FORCE_BYPASS", "1");
    // The loader looks in ~/.config, then where `vpace run` puts its layer, then in the data folders.
    let folder = if route == Route::BelowGamescope {
        ".config"
    } else {
        "."
    };
    add_layer(bed, folder, "VkLayer_FROG_gamescope_wsi.x86_64.json")?;
    // It then lists the layers in their order.
    command.env("VK_LOADER_DEBUG", "layer");
    Ok(server)
}

fn add_limiter(
    command: &mut Command,
    bed: &Bed,
    cell: Cell,
    method: Method,
    vpace: &Path,
) -> Result<()> {
    let cap = cell.rate.cap();
    match method {
        Method::Bare | Method::Floor => {}
        Method::Own => set(command, "GAME_CAP", cap.unwrap_or(0)),
        Method::Vpace | Method::CapInPlay | Method::Baseline => {
            let cap = cap.filter(|_| method != Method::CapInPlay);
            command.arg(vpace).args(["run", "--session", bed.session()]);
            let cap = cap.or((cell.rate == Rate::BeyondReach).then_some(60));
            command.args(cap.iter().flat_map(|cap| ["--cap".into(), cap.to_string()]));
            // Reflex asks for an empty queue by itself.
            let asks = cell.rate == Rate::GpuBound && cell.stack.parts().0 != Engine::D3d11Reflex;
            command.args(asks.then_some("--prefer=latency")).arg("--");
        }
        Method::Env => {
            let script = r#"vpace=$1 flags=$2; shift 2
                { "$vpace-daemon" ${flags% *} --ready-fd 1 & } | read -r _
                eval "$("$vpace" env $flags -- "$@")"; exec "$@""#;
            let flags = format!("--session={} --cap={}", bed.session(), cap.unwrap_or(0));
            command
                .args(["sh", "-c", script, "sh"])
                .arg(vpace)
                .arg(flags);
        }
        Method::Late | Method::Early => {
            let config = format!(
                "no_display,fps_limit={},fps_limit_method={}",
                cap.unwrap_or(0),
                name(method)
            );
            command.env("MANGOHUD", "1").env("MANGOHUD_CONFIG", config);
            // Above a played driver.
            add_layer(bed, ".config", "MangoHud.x86_64.json")?;
            if cell.stack.parts().0 == Engine::GodotOpengl {
                let libraries =
                    format!("{MANGOHUD}/libMangoHud_dlsym.so:{MANGOHUD}/libMangoHud_opengl.so");
                // Godot cannot connect through MangoHud's own Wayland calls, so the real ones come first.
                command
                    .arg("env")
                    .arg(format!("LD_PRELOAD=libwayland-client.so.0:{libraries}"));
            }
        }
    }
    Ok(())
}

/// A frame's work is `allowed` so long.
fn add_floor(command: &mut Command, cell: Cell, vblanks: Grid, allowed: Span) -> Result<()> {
    let divisor = (cell.rate.divisor()).context("there is no floor without a cap")?;
    let lead = LatchModel::Moving.longest_lead(vblanks.period()) + allowed + cell.stack.overhead();
    set(
        command,
        "GAME_FLOOR_START_NS",
        (vblanks.anchor() - lead).as_ns(),
    );
    set(
        command,
        "GAME_FLOOR_INTERVAL_NS",
        (vblanks.period() * divisor).as_ns(),
    );
    Ok(())
}

fn add_godot(command: &mut Command, bed: &Bed, cell: Cell) -> Result<()> {
    let shaders = engines().join("root/cache/godot");
    fs::create_dir_all(&shaders)?;
    fs::create_dir_all(bed.path(".local/share"))?;
    symlink(shaders, bed.path(".local/share/godot"))?;
    let (engine, route) = cell.stack.parts();
    let wall = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64;
    set(command, "GAME_BOOT_NS", wall - now().as_ns());
    command
        .args(["godot", "--audio-driver", "Dummy", "--path"])
        .arg(engines().join("godot"));
    command.args([
        "--display-driver",
        if route == Route::Wayland {
            "wayland"
        } else {
            "x11"
        },
    ]);
    command.args([
        "--rendering-driver",
        if engine == Engine::Godot {
            "vulkan"
        } else {
            "opengl3"
        },
    ]);
    command.args((cell.vsync == Vsync::Off).then_some("--disable-vsync"));
    Ok(())
}

/// It uses Anti-Lag where that is on offer. The floor needs no thread that runs ahead.
fn add_guest(
    command: &mut Command,
    bed: &Bed,
    cell: Cell,
    method: Method,
    vblanks: Grid,
    work: &str,
) -> Result<()> {
    let cap = cell.rate.cap().unwrap_or(0);
    let role = match method {
        Method::Floor => format!(
            "--floor {} --floor-anchor {} --floor-divisor {} --floor-lead {} --floor-knows distribution",
            vblanks.period().as_ns(),
            vblanks.anchor().as_ns(),
            cell.rate.divisor().unwrap_or(1),
            (LatchModel::Moving.longest_lead(vblanks.period()) + cell.stack.overhead()).as_ms_f64(),
        ),
        Method::Own if cell.stack == Stack::Scripted => format!("--pace {cap}"),
        _ if cell.stack == Stack::Scripted => "--shape serial".into(),
        Method::Vpace | Method::Baseline => "--shape pipelined --latency anti-lag".into(),
        Method::Own => {
            add_mesas_anti_lag(command, bed)?;
            format!("--shape pipelined --latency anti-lag --latency-cap {cap}")
        }
        _ => "--shape pipelined".into(),
    };
    let mode = if cell.vsync == Vsync::On {
        "fifo"
    } else {
        "mailbox"
    };
    let words = format!("--photodiode --mode {mode} --seconds 86400 {role}");
    command
        .arg(built("vpace-guest"))
        .arg(work)
        .args(words.split(' '));
    Ok(())
}

fn add_mesas_anti_lag(command: &mut Command, bed: &Bed) -> Result<()> {
    let (usr, file) = (
        testbed().join("mesa-anti-lag/usr"),
        "VkLayer_MESA_anti_lag.json",
    );
    let text = fs::read(usr.join("share").join(LAYERS).join(file))
        .context("no Anti-Lag layer of Mesa's: run `make compare`")?;
    let mut manifest: serde_json::Value = serde_json::from_slice(&text)?;
    manifest["layer"]["library_path"] =
        serde_json::json!(usr.join("lib/x86_64-linux-gnu/libVkLayer_MESA_anti_lag.so"));
    bed.write(
        &format!(".local/share/{LAYERS}/{file}"),
        &manifest.to_string(),
    );
    command.env("ENABLE_LAYER_MESA_ANTI_LAG", "1");
    Ok(())
}

fn add_direct3d(command: &mut Command, bed: &Bed, cell: Cell) -> Result<()> {
    let engine = cell.stack.parts().0;
    set(
        command,
        "GAME_DIRECT3D",
        if engine == Engine::D3d9 { 9 } else { 11 },
    );
    set(command, "GAME_VSYNC", u8::from(cell.vsync == Vsync::On));
    set(
        command,
        "GAME_REFLEX",
        u8::from(engine == Engine::D3d11Reflex),
    );
    if matches!(cell.rate, Rate::GpuBound | Rate::BeyondReach) && engine != Engine::D3d12Gpu {
        set(command, "GAME_SHADER_TURNS", SHADER_TURNS);
    }
    bed.add_wine(command)
        .context("no Wine prefix: run `make engines`")?;
    let game = engines().join(match engine {
        Engine::D3d12 | Engine::D3d12Gpu => "direct3d12/game.exe",
        _ => "direct3d/game.exe",
    });
    ensure!(
        game.exists(),
        "no {game:?}: run `make engines`, or `make engines-d3d12`"
    );
    command.env("VKD3D_SHADER_CACHE_PATH", "0").arg(game);
    Ok(())
}

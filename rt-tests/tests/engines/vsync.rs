//! A Direct3D game runs at the lower of its cap and the rate that it would have alone, however
//! the two change in play. Each test takes a few steps, and with `VPACE_TEST_WHOLE` all of them.

use crate::Case;
use vpace_rt_tests::compare::engines::{Cell, Method, Rate, Stack, Vsync, Watch};
use vpace_rt_tests::harness::{Awake, median};
use vpace_uapi::{Instant, Span, os::now};

/// None yet; below half the refresh rate; between that and the rate; at it; above it; turned off.
const CAPS: [&str; 6] = ["", "20", "45", "60", "80", "off"];
const TOLERANCE: f64 = 0.01;
const SETTLING: Span = Span::from_ms(800);
const WINDOW: Span = Span::from_ms(1_800);

fn is_whole() -> bool {
    std::env::var_os("VPACE_TEST_WHOLE").is_some()
}

fn start(cell: Cell, method: Method, anchor: Instant, variables: &[(&str, &str)]) -> Case {
    let mut case = Case(Watch::start_with(cell, method, anchor, variables).unwrap());
    case.0.await_first_frames().unwrap();
    case
}

/// The usual rate over a quarter of a second, which a stall of the machine does not move, and the
/// mean over the whole window, which no burst escapes.
fn rates(case: &mut Case) -> (f64, f64) {
    let from = now() + SETTLING;
    let inputs = case.0.inputs(from..from + WINDOW).unwrap();
    let over =
        |span: &[Instant]| (span[span.len() - 1] - span[0]).as_hz() * (span.len() - 1) as f64;
    // A cap of 45 repeats its steps every three frames.
    let frames = (inputs.len() / 8).next_multiple_of(3).max(3);
    let whole_steps = &inputs[..=(inputs.len() - 1) / 3 * 3];
    (
        median(inputs.windows(frames + 1).map(over)),
        over(whole_steps),
    )
}

fn keeps_the_lower_rate(stack: Stack, direct3d: &str, short: &[(&str, u32)]) {
    let _awake = Awake::keep();
    let cell = Cell::new(stack, Rate::Thirty, Vsync::Off);
    let mut variables = vec![("GAME_DIRECT3D", direct3d), ("GAME_DEVIATION_NS", "0")];
    if is_whole() {
        // A game that nothing holds varies by 5 % with the cores that its threads get.
        variables.extend([("GAME_WORK_NS", "6000000"), ("GAME_CAP", "100")]);
    }
    let all = Vec::from_iter(CAPS.iter().flat_map(|&cap| [0, 1, 2].map(|it| (cap, it))));
    let steps = if is_whole() { &all } else { short };
    let refresh = Rate::Thirty.hz();
    let mut rates_alone = [f64::INFINITY, refresh, refresh / 2.0];
    if is_whole() {
        // For interval 2 a translator believes the mode, and Xwayland's is 58 Hz whatever the display does.
        let mut bare = start(cell, Method::Bare, now(), &variables);
        for interval in [0, 2] {
            bare.0.set_sync_interval(interval);
            rates_alone[interval as usize] = rates(&mut bare).0;
        }
    }
    let mut case = start(cell, Method::CapInPlay, now(), &variables);
    let mut missed = Vec::new();
    for &(cap, interval) in steps {
        let alone = rates_alone[interval as usize];
        let limit = cap.parse().unwrap_or(f64::INFINITY);
        // There lavapipe's FIFO never blocks, so VSync has no rate of its own.
        if stack == Stack::D3d11Xwayland && interval == 1 && limit > alone {
            continue;
        }
        if !cap.is_empty() {
            case.0.bed().vpace(&format!("cap {cap}"));
        }
        case.0.set_sync_interval(interval);
        let (expected, (usual, mean)) = (alone.min(limit), rates(&mut case));
        let line = format!(
            "{stack:?} with Direct3D {direct3d}, cap {cap:?}, interval {interval}: \
            {usual:.2} fps usually and {mean:.2} in all, for {expected:.2}"
        );
        println!("{line}");
        if (usual / expected - 1.0).abs() > TOLERANCE || mean / expected > 1.0 + TOLERANCE {
            missed.push(line);
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn direct3d_11_on_wayland() {
    let short = [("60", 2), ("45", 0), ("80", 1), ("off", 1)];
    keeps_the_lower_rate(Stack::D3d11, "11", &short);
}

#[test]
fn direct3d_9_on_wayland() {
    keeps_the_lower_rate(Stack::D3d11, "9", &[("80", 1)]);
}

#[test]
fn direct3d_11_through_gamescope() {
    keeps_the_lower_rate(Stack::D3d11Gamescope, "11", &[("80", 1)]);
}

#[test]
fn direct3d_9_through_gamescope() {
    keeps_the_lower_rate(Stack::D3d11Gamescope, "9", &[("45", 1)]);
}

#[test]
fn direct3d_11_on_xwayland() {
    keeps_the_lower_rate(Stack::D3d11Xwayland, "11", &[("45", 1)]);
}

#[test]
fn direct3d_9_on_xwayland() {
    keeps_the_lower_rate(Stack::D3d11Xwayland, "9", &[("45", 0)]);
}

/// `vpace run -- steam` cannot know which game will start, nor see its `dxvk.conf`.
#[test]
fn a_game_in_another_folder_tears_only_if_its_own_file_allows() {
    for (value, mode) in [("Auto", "immediate"), ("True", "mailbox")] {
        let folder = tempfile::tempdir().unwrap();
        let line = format!("dxvk.tearFree = {value}\r\n");
        std::fs::write(folder.path().join("DXVK.conf"), line).unwrap();
        let cell = Cell::new(Stack::D3d11, Rate::Thirty, Vsync::Off);
        let variables = [("GAME_FOLDER", folder.path().to_str().unwrap())];
        let case = start(cell, Method::Vpace, now(), &variables);
        let said = case.0.stderr();
        assert!(said.contains("Found config env: dxvk.tearFree=False"));
        assert!(said.contains(&format!("declared={mode} ")), "{value}");
    }
}

#[test]
#[ignore = "needs vkd3d-proton: make test-d3d12"]
fn direct3d_12_on_wayland() {
    let short = [
        ("", 2),
        ("20", 2),
        ("45", 1),
        ("45", 0),
        ("80", 0),
        ("80", 1),
        ("80", 2),
        ("off", 1),
    ];
    keeps_the_lower_rate(Stack::D3d12, "12", &short);
}

#[test]
#[ignore = "needs vkd3d-proton: make test-d3d12"]
fn direct3d_12_through_gamescope() {
    // Interval 2 has no rate to compare with: Xwayland's mode is untrue, and on lavapipe alone
    // vkd3d-proton ignores the interval, which it holds only where it has a present wait.
    keeps_the_lower_rate(
        Stack::D3d12Gamescope,
        "12",
        &[("80", 1), ("80", 0), ("45", 1)],
    );
}

#[test]
#[ignore = "needs vkd3d-proton: make test-d3d12"]
fn direct3d_12_keeps_anti_lag_unless_it_can_reach_reflex() {
    for (allowed, reflex, anti_lag, gate_point) in [
        ("0", "not on offer", "on offer", "present_wait"),
        ("1", "on\r\n", "not on offer", "marker"),
    ] {
        let variables = [
            ("GAME_REFLEX", "1"),
            ("DXVK_NVAPI_ALLOW_OTHER_DRIVERS", allowed),
        ];
        let cell = Cell::new(Stack::D3d12, Rate::Thirty, Vsync::Off);
        let case = start(cell, Method::Vpace, now(), &variables).holds_the_cap();
        let said = case.0.stderr();
        assert!(said.contains(&format!("Reflex is {reflex}")));
        assert!(said.contains(&format!("Anti-Lag is {anti_lag}")));
        let status = case.0.bed().vpace("status --json");
        assert!(status.contains(gate_point), "{status}");
    }
}

/// The two games run side by side, half a frame apart. A short window shows only that the second does
/// not wait after its input, which would cost it 25 ms.
fn is_as_good_as_vpace_run(stack: Stack, method: Method) {
    let _awake = Awake::keep();
    let (modes, seconds, most_ms, most_points): (&[_], _, _, _) = match is_whole() {
        true => (&[Vsync::Off, Vsync::On], 27, 1.0, 0.5),
        false => (&[Vsync::Off], 2, 10.0, f64::INFINITY),
    };
    for &vsync in modes {
        let (cell, anchor) = (Cell::new(stack, Rate::Thirty, vsync), now());
        let run = start(cell, Method::Vpace, anchor, &[]);
        let other = start(cell, method, anchor + Span::from_ms(8), &[]);
        if method == Method::CapInPlay {
            other.0.bed().vpace("cap 30");
        }
        let from = now() + Span::from_secs(3);
        let [run, other] = [run, other]
            .each_mut()
            .map(|case| case.0.score(from..from + Span::from_secs(seconds)).unwrap());
        println!("{cell}\n  vpace run: {run:.2?}\n  {method}: {other:.2?}");
        assert!(other.game_fps < 31.0 && other.latency_ms < run.latency_ms + most_ms);
        assert!(other.off_cadence_percent <= run.off_cadence_percent + most_points);
    }
}

#[test]
fn a_cap_given_in_play_is_as_good_as_one_given_at_launch() {
    is_as_good_as_vpace_run(Stack::D3d11, Method::CapInPlay);
}

#[test]
fn the_variables_of_vpace_env_are_as_good_as_vpace_run() {
    is_as_good_as_vpace_run(Stack::D3d11, Method::Env);
    is_as_good_as_vpace_run(Stack::GodotOpengl, Method::Env);
}

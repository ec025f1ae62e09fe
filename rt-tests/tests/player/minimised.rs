use crate::desktop::{Desktop, Stack};
use crate::field;
use vpace_rt_tests::harness::{Verdict, eventually, whole_run};
use vpace_uapi::Span;

fn status_follows_the_window(stack: Stack) {
    for api in 0..2 {
        let desktop = Desktop::new(stack);
        let _game = desktop.play("--cap 20", desktop.apis()[api]);
        for (minimised, held_by) in [(true, "hidden"), (false, "vpace")] {
            desktop.set_minimised(minimised);
            eventually(&format!("{held_by}, with {}", desktop.apis()[api]), || {
                (field(&desktop.bed, "/held_by") == held_by).then_some(())
            });
            println!("{}", field(&desktop.bed, "/summary"));
        }
    }
}

#[test]
fn on_x11() {
    status_follows_the_window(Stack::X11);
}

#[test]
fn on_wayland() {
    status_follows_the_window(Stack::Wayland);
}

/// Sway sends a hidden window no frame callbacks, on which FIFO waits. Only the newer lavapipe can
/// change its mode, as a real driver does.
#[test]
fn g15_a_hidden_game_with_vsync_off_keeps_running() {
    for stack in [Stack::Wayland, Stack::Xwayland] {
        let mut desktop = Desktop::new(stack);
        desktop.bed = desktop.bed.lavapipe_25();
        let game = desktop.play("--source virtual:60 --cap 60", "--mode mailbox --work 2");
        game.expect("cap=60 gate=vsync");
        desktop.set_minimised(true);
        desktop.await_focus(&game, false);
        for cap in [60, 30, 90] {
            desktop.bed.vpace(&format!("cap {cap}"));
            game.expect(&format!("cap={cap} "));
            let limit = Span::from_hz(cap as f64) + Span::from_ms(100);
            let kept_running = whole_run(|| {
                let frames = game.next_frames(2 * cap);
                let gaps = frames.windows(2).map(|it| it[1].start_ns - it[0].start_ns);
                let longest = Span::from_ns(gaps.max().unwrap() as i64);
                println!(
                    "{stack:?}, cap {cap}: at most {:.1} ms",
                    longest.as_ms_f64()
                );
                Verdict::from(longest <= limit)
            });
            assert_eq!(kept_running, Ok(()), "{stack:?}, cap {cap}");
        }
    }
}

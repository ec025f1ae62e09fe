//! Keys act where they are typed, whoever has grabbed the keyboard, and none is missed or stuck.

use crate::desktop::{Desktop, Stack};
use crate::{SHIFT_R, configure, field};
use vpace_rt_tests::harness::{Game, eventually};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, GrabMode, GrabStatus, InputFocus};
use x11rb::{CURRENT_TIME, rust_connection::RustConnection};

const CAPS: &str = "caps = [60, 50, 40, 35, 30, 25, 20, 15]";

fn playing(stack: Stack) -> (Desktop, Game) {
    let desktop = Desktop::new(stack);
    configure(&desktop.bed, CAPS);
    let game = desktop.play("--cap 60", desktop.apis()[0]);
    (desktop, game)
}

/// Some frames later it still holds, so no further press was on its way.
#[track_caller]
fn cap_becomes(desktop: &Desktop, game: &Game, fps: f64) {
    let cap = || field(&desktop.bed, "/clients/0/cap");
    eventually(&format!("a cap of {fps}"), || (cap() == fps).then_some(()));
    game.next_frames(12);
    assert_eq!(cap(), fps);
}

fn connect(desktop: &Desktop) -> RustConnection {
    x11rb::connect(Some(&desktop.outer_display)).unwrap().0
}

#[test]
fn a_game_that_has_grabbed_the_keyboard_keeps_its_keys() {
    for stack in [Stack::X11, Stack::Xwayland] {
        let (desktop, game) = playing(stack);
        for (said, fps) in [("grabbed", 50.0), ("let go", 40.0)] {
            // The modifier is down across the change.
            desktop.xdotool(&format!("keydown {SHIFT_R} key Scroll_Lock"));
            game.expect(said);
            game.next_frames(5);
            desktop.xdotool(&format!("key F7 keyup {SHIFT_R} key F7"));
            cap_becomes(&desktop, &game, fps);
        }
        game.expect_nth(4, "key 65\n");
    }
}

#[test]
fn of_two_games_keys_act_on_the_one_that_has_grabbed_though_the_other_has_the_focus() {
    let (desktop, focused) = playing(Stack::X11);
    let server = connect(&desktop);
    let window = server.get_input_focus().unwrap().reply().unwrap().focus;
    let grabbing = desktop.play("--cap 60", desktop.apis()[0]);
    desktop.xdotool("key Scroll_Lock");
    grabbing.expect("grabbed");
    let moved = server.set_input_focus(InputFocus::PARENT, window, CURRENT_TIME);
    moved.unwrap().check().unwrap();
    let logging = |wanted: &[u32]| {
        grabbing.next_frames(10);
        desktop.xdotool(&format!("key {SHIFT_R}+F5"));
        eventually(&format!("logs in {wanted:?}"), || {
            let games = desktop.bed.status().games;
            let logging = games.iter().filter(|game| game.frame_log.is_some());
            (Vec::from_iter(logging.map(|game| game.pid)) == wanted).then_some(())
        });
    };
    logging(&[grabbing.pid()]);
    desktop.xdotool("key Scroll_Lock");
    grabbing.expect("let go");
    logging(&[focused.pid(), grabbing.pid()]);
}

/// As a screen locker or a menu does.
#[test]
fn keys_that_another_client_has_grabbed_are_not_the_games() {
    let (desktop, game) = playing(Stack::X11);
    let other = connect(&desktop);
    let while_grabbed = |keys: &str| {
        let (root, mode) = (other.setup().roots[0].root, GrabMode::ASYNC);
        let asked = other.grab_keyboard(false, root, CURRENT_TIME, mode, mode);
        assert_eq!(asked.unwrap().reply().unwrap().status, GrabStatus::SUCCESS);
        desktop.xdotool(keys);
        other
            .ungrab_keyboard(CURRENT_TIME)
            .unwrap()
            .check()
            .unwrap();
        game.next_frames(10);
    };
    // The modifier's release is the other's, and yet it is not stuck.
    desktop.xdotool(&format!("keydown {SHIFT_R}"));
    while_grabbed(&format!("key F7 keyup {SHIFT_R}"));
    desktop.xdotool("key F7");
    // Its press is the other's, and yet it counts.
    while_grabbed(&format!("keydown {SHIFT_R} key F7"));
    desktop.xdotool(&format!("key F7 keyup {SHIFT_R}"));
    game.expect_nth(2, "key 65\n");
    cap_becomes(&desktop, &game, 50.0);
}

#[test]
fn quick_presses_all_count_with_a_modifier_that_was_down_before_the_focus_came() {
    for stack in [Stack::X11, Stack::Wayland] {
        let (desktop, game) = playing(stack);
        let other = desktop.bed.bare_guest("--mode mailbox --work 2 --pace 30");
        desktop.await_focus(&game, false);
        desktop.xdotool(&format!("keydown {SHIFT_R}"));
        other.expect("key 54\n");
        drop(other);
        desktop.await_focus(&game, true);
        game.next_frames(5);
        desktop.xdotool("key --delay 0 F7 F7 F7 F7 F6 F7 F7");
        cap_becomes(&desktop, &game, 25.0);
    }
}

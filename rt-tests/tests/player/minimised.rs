use crate::desktop::{Desktop, Stack};
use crate::field;
use vpace_rt_tests::harness::eventually;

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

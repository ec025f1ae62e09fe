//! The OpenGL library takes few names, and each lookup gives what it would have given alone.

use crate::{Bits, Workshop, in_both_word_sizes, numbers};
use vpace_rt_tests::harness::{Process, gaps, median};

in_both_word_sizes!(each_plug_in_reaches_the_egl_that_it_brought);

#[test]
fn a_variable_with_an_extensions_name_is_the_games() {
    let shop = Workshop::new(Bits::SixtyFour);
    shop.build("libengine.so", "-shared engine.c -lGL -lEGL");
    let game = shop.build("engine", "-lengine");
    let alone = shop.play(None, &game, "");
    assert_eq!(alone.matches(" 1\n").count(), 8, "{alone}");
    assert_eq!(shop.play(Some("--cap 30"), &game, ""), alone);
}

#[test]
fn an_extension_that_is_linked_is_still_heard() {
    let shop = Workshop::on_xvfb(Bits::SixtyFour);
    let game = shop.build("game", "linked_extension.c glx.c -lGL -lX11");
    Process::spawn(shop.bed.launcher("--cap 60").arg(game)).expect("requested=immediate");
}

fn each_plug_in_reaches_the_egl_that_it_brought(bits: Bits) {
    let shop = Workshop::new(bits);
    for tag in [5, 7, 9] {
        shop.build(
            &format!("libown{tag}.so"),
            &format!("-shared -DTAG={tag} own_egl.c"),
        );
        shop.build(
            &format!("plugin{tag}.so"),
            &format!("-shared plugin.c -lown{tag}"),
        );
    }
    // It is loaded first and has a telling name, but nothing links it.
    shop.build("libEGL.so", "-shared -DTAG=3 own_egl.c");
    let host = shop.build("host", "host.c");
    let steps = "./libEGL.so ./plugin5.so display_by_tail_call look close \
                 ./plugin7.so look display_by_tail_call ./plugin9.so look ./plugin7.so look probe";
    let alone = shop.play(None, &host, steps);
    assert!(
        alone.contains("linked 0x9, default 0x9, next 0x9\n"),
        "{alone}"
    );
    assert_eq!(shop.play(Some("--cap 30"), &host, steps), alone);

    let frames = numbers(
        &shop.play(Some("--cap 30"), &host, "./plugin7.so play"),
        "frame",
    );
    assert!(median(gaps(&frames)) > 28.0, "{frames:?}");
}

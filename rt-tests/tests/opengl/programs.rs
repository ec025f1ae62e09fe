//! Other people's programs.

use crate::{bed, census, panel};
use vpace_rt_tests::harness::{Process, assert_rate_of, eventually};

#[test]
fn es2gears_which_links_egl_is_capped_on_wayland() {
    let panel = panel();
    let bed = bed().panel(&panel);
    let gears = Process::spawn(bed.launcher("--cap 30").arg("es2gears_wayland"));
    gears.expect("cap=30 gate=vsync");
    let mut times = Vec::new();
    eventually("30 commits", || {
        times.extend(
            panel
                .commits()
                .iter()
                .map(|it| it.committed.as_ns() as f64 / 1e6),
        );
        (times.len() >= 30).then_some(())
    });
    assert_rate_of(&times, 30.0);
}

#[test]
fn mangohud_works_before_and_after_vpace() {
    for vpace_first in [true, false] {
        for game in [
            "glxgears",
            "vpace-guest --opengl glx",
            "vpace-guest --opengl egl",
        ] {
            eprintln!("{game}, with vpace first: {vpace_first}");
            let bed = bed().xvfb(120);
            let folder = vpace_rt_tests::harness::built("vpace").with_file_name("");
            let config = "fps_limit=20,width=64";
            let bed = (bed.env("PATH", format!("{}:/usr/bin", folder.display())))
                .env("MANGOHUD_CONFIG", config);
            let run = format!("vpace run --cap 60 --session {} --", bed.session());
            let words = match vpace_first {
                true => format!("{run} mangohud --dlsym {game}"),
                false => format!("mangohud --dlsym {run} {game}"),
            };
            let game = Process::spawn(bed.command("env").args(words.split(' ')));
            game.expect("cap=60");
            // Both are in the swap if vpace counts frames and MangoHud's lower limit holds them.
            eventually("MangoHud's limit", || {
                census(&bed, 20)
                    .fps
                    .filter(|fps| (17.0..23.0).contains(fps))
            });
            bed.vpace("cap 10");
            eventually("the lower cap", || {
                census(&bed, 0).fps.filter(|fps| *fps < 16.0)
            });
        }
    }
}

//! Games inside the real Flatpak. The app is built here, and runs on the engines' `/usr`.

use std::fs;
use vpace_rt_tests::harness::{Bed, Process, built, testbed};

const APP: &str = "org.vpace.Game";
/// The app has no network, and none of the user's folders.
const INSTALL: &str = r#"set -e
    arch=$(flatpak --default-arch)
    mkdir -p runtime/files runtime/usr app/files/bin app/export
    printf '[Runtime]\nname=org.vpace.Runtime\n' >runtime/metadata
    printf '[Application]\nname=%s\nruntime=org.vpace.Runtime/%s/master\ncommand=game\n' $0 $arch >app/metadata
    printf '[Context]\nsockets=x11;\nshared=ipc;\n' >>app/metadata
    cp "$1" app/files/bin/game
    flatpak build-export --runtime repo runtime
    flatpak build-export repo app
    flatpak remote-add --user --no-gpg-verify here repo
    flatpak install --user --noninteractive here $0
    flatpak override --user --env=DXVK_CONFIG=dxvk.hud=fps --env=LP_NUM_THREADS=1 $0"#;

#[test]
fn vulkan_and_opengl_hold_their_cap_and_follow_a_new_one() {
    let bed = Bed::new().xvfb(120);
    let system = bed.path("system");
    let bed = bed.env("FLATPAK_SYSTEM_DIR", system);
    Process::spawn(
        bed.command("sh")
            .args(["-c", INSTALL, APP])
            .arg(built("vpace-guest")),
    )
    .succeeds();
    let overrides = || {
        let files = fs::read_dir(bed.path(".local/share/flatpak/overrides")).unwrap();
        Vec::from_iter(files.map(|it| fs::read(it.unwrap().path()).unwrap()))
    };
    let before = overrides();
    for (number, api) in ["--mode mailbox", "--opengl glx --mode immediate"]
        .iter()
        .enumerate()
    {
        let mut run = bed.launcher("--cap 30");
        run.env_remove("VK_ICD_FILENAMES")
            .args(["flatpak", "run", "--die-with-parent"]);
        run.arg(format!(
            "--usr-path={}",
            testbed().join("engines/root/usr").display()
        ));
        run.arg(format!(
            "--filesystem={}",
            bed.path(&format!("game-{number}.csv")).display()
        ));
        let game = bed.game(run.arg(APP), &format!("{api} --work 2"));
        game.expect("cap=30 gate=vsync");
        game.assert_holds(30.0);
        let pid = bed.status().games[0].pid;
        assert!(fs::exists(format!("/proc/{pid}/root/.flatpak-info")).unwrap());
        let variables = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
        assert!(variables.contains("dxvk.hud=fps"), "{variables}");
        bed.vpace("cap 40");
        game.expect("cap=40 gate=vsync");
        game.assert_holds(40.0);
        game.quit();
    }
    assert_eq!(overrides(), before);
}

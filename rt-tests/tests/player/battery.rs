use crate::{configure, field, reaches};
use vpace_rt_daemon::Host;
use vpace_rt_tests::harness::{Bed, Verdict, eventually, whole_run};
use vpace_uapi::Span;
use vpace_uapi::os::now;

#[test]
fn unplugging_changes_the_rate_within_five_seconds_and_the_lowest_cap_binds() {
    let bed = Bed::new().xvfb(120);
    let supplies = bed.path("supplies");
    let bed = bed.env("VPACE_POWER_SUPPLY", supplies);
    for (file, text) in [
        ("BAT0/type", "Battery"),
        ("AC/type", "Mains"),
        ("AC/online", "1"),
    ] {
        bed.write(&format!("supplies/{file}"), text);
    }
    configure(&bed, "battery_cap = 20");
    let game = bed.run("--cap refresh/2", "--mode mailbox --work 2");
    reaches(&game, 60.0, now());
    whole_run(|| {
        let took = [("0", 20.0), ("1", 60.0), ("0", 20.0)].map(|(online, fps)| {
            let before = now();
            bed.write("supplies/AC/online", online);
            reaches(&game, fps, before).1
        });
        println!("{took:?}");
        Verdict::from(took.iter().all(|it| *it < Span::from_secs(5)))
    })
    .unwrap();

    eventually("the status to say why", || {
        let said = bed
            .vpace("status")
            .contains("held there by vpace's battery cap.");
        said.then_some(())
    });
    assert!(bed.vpace("status --line").contains("cap 20 (battery)"));
    assert_eq!(
        bed.vpace("cap 40"),
        "cap 40, but for now the battery cap of 20 binds\n"
    );
    assert_eq!(bed.vpace("cap 10"), "cap 10\n");
    reaches(&game, 10.0, now());
    assert_eq!(field(&bed, "/cap_from"), "cap");

    // With no daemon to see it plugged in again, the battery cap must not stay.
    bed.vpace("cap off");
    reaches(&game, 20.0, now());
    Host::join(&bed.address()).and_then(Host::stop).unwrap();
    reaches(&game, 1000.0, now());
}

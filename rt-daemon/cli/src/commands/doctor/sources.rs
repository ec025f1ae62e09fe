//! What each source of vblanks gives here, and what would make it give more.

use super::finding::{Finding, Level, ok};
use super::wayland;
use std::path::Path;
use vpace_rt_daemon::files::xdg;
use vpace_rt_daemon::launch::search::manifests;

/// What a source gives, or why it gives nothing.
pub type Outcome = Result<String, String>;

pub fn check(drm: Outcome, x11: Outcome) -> Vec<(&'static str, Finding)> {
    let nvidia = drm.is_err().then(nvidia).flatten();
    let mut findings = sources([drm, x11, feedback()]);
    findings.extend(nvidia.map(|finding| ("nvidia-vblank", finding)));
    findings
}

fn feedback() -> Outcome {
    if xdg::variable("GAMESCOPE_WAYLAND_DISPLAY").is_some() {
        return match manifests().iter().any(|layer| layer.is_gamescopes()) {
            true => Ok("gamescope's layer tells when frames were shown".into()),
            false => Err(
                "gamescope's Vulkan layer, which tells when frames were shown, is not installed"
                    .into(),
            ),
        };
    }
    let period = wayland::period().map_err(|cause| format!("{cause:#}"))?;
    Ok(format!("{:.1} Hz for Wayland games", period.as_hz()))
}

/// NVIDIA's driver sends no DRM vblanks unless asked. Only root may read whether it was.
fn nvidia() -> Option<Finding> {
    let module = Path::new("/sys/module/nvidia_drm");
    let switch = module.join("parameters/vblank");
    let is_on = std::fs::read_to_string(&switch).is_ok_and(|value| value.trim() == "Y");
    (module.exists() && !is_on).then(|| match switch.exists() {
        true => Level::Warning.finding(
            "NVIDIA's driver gives vblanks only if nvidia_drm is loaded with vblank=1",
            "echo options nvidia_drm vblank=1 | sudo tee /etc/modprobe.d/vpace-nvidia.conf  \
             # then reboot; or add nvidia_drm.vblank=1 to the kernel's arguments",
        ),
        false => Level::Warning.finding(
            "this NVIDIA driver gives no vblanks; from version 610 it can",
            "cat /sys/module/nvidia/version  # update the driver, or your system's image",
        ),
    })
}

fn fix(check: &str, why: &str) -> &'static str {
    match check {
        // An image-based system keeps its groups under /usr, where usermod cannot write.
        "source-drm" if why.contains("denied") => {
            "grep -q ^video: /etc/group || getent group video | sudo tee -a /etc/group; \
             sudo usermod -aG video \"$USER\"  # then log in again"
        }
        "source-drm" => {
            "grep . /sys/class/drm/card*-*/enabled  # pick one for --source drm:CARD:CONNECTOR"
        }
        "source-x11" if xdg::variable("DISPLAY").is_none() => {
            "export DISPLAY=:0  # in an X11 session"
        }
        "source-feedback" if why.contains("no Wayland display") => {
            "export WAYLAND_DISPLAY=wayland-0  # in a Wayland session"
        }
        _ => "vpace status  # while a game runs, to see whether its own window gives a grid",
    }
}

/// One that works is enough.
fn sources(outcomes: [Outcome; 3]) -> Vec<(&'static str, Finding)> {
    let level = match outcomes.iter().any(Result::is_ok) {
        true => Level::Note,
        false => Level::Warning,
    };
    let checks = ["source-drm", "source-x11", "source-feedback"].into_iter();
    let judge = |(check, outcome): (&'static str, Outcome)| match outcome {
        Ok(found) => (check, ok(found)),
        Err(why) => (check, level.finding(&why, fix(check, &why))),
    };
    checks.zip(outcomes).map(judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_source_is_a_warning_only_while_none_works() {
        let judged = |drm: Outcome| sources([drm, Err("none".into()), Err("none".into())]);
        let levels = |drm| Vec::from_iter(judged(drm).iter().map(|(_, finding)| finding.level));
        assert_eq!(
            levels(Ok("60 Hz".into())),
            [Level::Ok, Level::Note, Level::Note]
        );
        assert_eq!(levels(Err("no card".into())), [Level::Warning; 3]);
        let (_, denied) = &judged(Err("card0: Permission denied".into()))[0];
        assert!(denied.fix.as_ref().unwrap().contains("usermod -aG video"));
    }
}

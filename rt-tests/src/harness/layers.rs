//! Choosing a bed's driver, and the layers between vpace's and it.

use super::{Bed, built, testbed};
use serde_json::json;
use std::path::{Path, PathBuf};
use vpace_test_layers::{Driver, Event, Generator, Monitor, Showing, Stopwatch};
use vpace_uapi::env;

const NEGOTIATE: &str = "vkNegotiateLoaderLayerInterfaceVersion";
const TEST_LAYERS: &str = "libvpace_test_layers.so";

/// From the game downwards. Each has a folder, as the loader orders layers only between folders.
const ORDER: [&str; 4] = ["shim", "generator", "validation", "driver"];

/// What the layer's own code has allocated.
#[derive(Clone, Copy, Debug)]
pub struct Heap {
    pub main_thread_allocations: u64,
    pub live_bytes: u64,
}

impl Bed {
    /// The value of `XDG_CONFIG_DIRS`, with or without vpace's own layer.
    pub(super) fn layer_folders(&self, with_shim: bool) -> std::ffi::OsString {
        let folders = ORDER[usize::from(!with_shim)..]
            .iter()
            .map(|name| self.path(name));
        std::env::join_paths(folders).unwrap()
    }

    fn add_layer(&self, place: &str, name: &str, library: &Path, entry_point: &str) {
        let mut layer = json!({
            "name": name,
            "type": "GLOBAL",
            "library_path": library,
            "api_version": "1.4.0",
            "implementation_version": "1",
            "description": place,
            "functions": { NEGOTIATE: entry_point },
            "disable_environment": { format!("VPACE_TEST_NO_{}", place.to_uppercase()): "1" },
        });
        if place == "shim" {
            layer["enable_environment"] = json!({ env::ENABLE: "1" });
            layer["disable_environment"] = json!({ env::DISABLE: "1" });
        }
        if entry_point == Monitor::ENTRY_POINT {
            let named = |name| json!([{ "name": name, "spec_version": "1" }]);
            layer["instance_extensions"] = named("VK_EXT_headless_surface");
            layer["device_extensions"] = named("VK_GOOGLE_display_timing");
        }
        let manifest = json!({ "file_format_version": "1.2.0", "layer": layer });
        self.write(
            &format!("{place}/vulkan/implicit_layer.d/layer.json"),
            &manifest.to_string(),
        );
    }

    pub(super) fn add_shim(&self) {
        let library = (self.shim.clone()).unwrap_or_else(|| self.program(env::LAYER_LIBRARY));
        self.add_layer("shim", env::LAYER_NAME_64, &library, NEGOTIATE);
    }

    /// Has [`Self::guest`] use another build of the layer.
    pub fn shim(mut self, library: PathBuf) -> Self {
        self.shim = Some(library);
        self
    }

    /// Has [`Self::guest`] use the layer on a counting allocator; see [`Self::heap`].
    pub fn counted_shim(self) -> Self {
        let path = self.write("heap", &"\0".repeat(16));
        (self.shim(built("libvpace_counted_shim.so"))).env("VPACE_TEST_HEAP", path)
    }

    pub fn heap(&self) -> Heap {
        let bytes = std::fs::read(self.path("heap")).unwrap();
        let count = |at: usize| u64::from_ne_bytes(bytes.as_chunks().0[at]);
        Heap {
            main_thread_allocations: count(0),
            live_bytes: count(1),
        }
    }

    /// The Khronos layer, with synchronisation validation. It speaks on standard output.
    pub fn validation(self) -> Self {
        let library = Path::new("libVkLayer_khronos_validation.so");
        self.add_layer(
            "validation",
            "VK_LAYER_VPACE_test_validation",
            library,
            NEGOTIATE,
        );
        self.env(
            "VK_LAYER_ENABLES",
            "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        )
    }

    pub fn generator(self, route: Generator) -> Self {
        let name = "VK_LAYER_VPACE_test_generator";
        self.add_layer(
            "generator",
            name,
            &built(TEST_LAYERS),
            Generator::ENTRY_POINT,
        );
        self.env(Generator::VARIABLE, json!(route).to_string())
    }

    /// Plays this driver above lavapipe, and records what reaches it.
    pub fn driver(self, driver: Driver) -> Self {
        let name = "VK_LAYER_VPACE_test_driver";
        self.add_layer("driver", name, &built(TEST_LAYERS), Driver::ENTRY_POINT);
        let record = Some(self.path("driver.jsonl"));
        self.env(
            Driver::VARIABLE,
            json!(Driver { record, ..driver }).to_string(),
        )
    }

    /// Gives any driver a headless surface, on a played display.
    pub fn monitor(self, refresh_hz: f64) -> Self {
        let name = "VK_LAYER_VPACE_test_monitor";
        self.add_layer("driver", name, &built(TEST_LAYERS), Monitor::ENTRY_POINT);
        let record = self.path("monitor.jsonl");
        self.env(
            Monitor::VARIABLE,
            json!(Monitor { refresh_hz, record }).to_string(),
        )
    }

    pub fn showings(&self) -> anyhow::Result<Vec<Showing>> {
        let text = std::fs::read_to_string(self.path("monitor.jsonl"))?;
        Ok(text
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?)
    }

    /// The driver that this machine's programs get, in place of lavapipe.
    pub fn machines_driver(mut self) -> Self {
        let listed = |folder| {
            std::fs::read_dir(Path::new(folder).join("vulkan/icd.d"))
                .into_iter()
                .flatten()
        };
        let installed = ["/etc", "/usr/local/share", "/usr/share"]
            .into_iter()
            .flat_map(listed);
        let installed = std::env::join_paths(installed.flatten().map(|it| it.path()));
        let named = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
            .iter()
            .find_map(std::env::var_os);
        for name in ["LD_LIBRARY_PATH", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
            self.variables
                .extend(std::env::var_os(name).map(|value| (name.into(), value)));
        }
        self.env(
            "VK_ICD_FILENAMES",
            named.or(installed.ok()).unwrap_or_default(),
        )
    }

    /// What has reached the played driver so far.
    pub fn driver_events(&self) -> Vec<Event> {
        let text = std::fs::read_to_string(self.path("driver.jsonl")).unwrap();
        (text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n')))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
    }

    /// Times all the other layers. Its lower half takes the place of a played driver.
    pub fn stopwatch(self) -> Self {
        // The loader reads the home's `.config` before any folder of `ORDER`.
        for (place, half, entry_point) in [
            (".config", "upper", Stopwatch::UPPER_ENTRY_POINT),
            ("driver", "lower", Stopwatch::LOWER_ENTRY_POINT),
        ] {
            let name = format!("VK_LAYER_VPACE_test_{half}_stopwatch");
            self.add_layer(place, &name, &built(TEST_LAYERS), entry_point);
        }
        let path = self.path("stopwatch");
        self.env(Stopwatch::VARIABLE, path)
    }

    /// What the stopwatch read for each frame of the game that ended last.
    pub fn layer_times_ns(&self) -> Vec<i64> {
        let text = std::fs::read_to_string(self.path("stopwatch")).unwrap();
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// Mesa 25's lavapipe, which has headless surfaces and changes a swapchain's mode live.
    pub fn lavapipe_25(self) -> Self {
        let folder = format!("lavapipe-25/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let library = testbed().join(folder).join("libvulkan_lvp.so");
        assert!(library.exists(), "no {library:?}: run `make testbed`");
        if !self.unprivileged {
            return self.use_driver(library);
        }
        // That user may be unable to read the checkout.
        let copy = self.path("libvulkan_lvp.so");
        std::fs::copy(library, &copy).unwrap();
        self.use_driver(copy)
    }

    pub(super) fn use_driver(self, library: PathBuf) -> Self {
        let icd = json!({ "api_version": "1.3.0", "library_path": library });
        let manifest = json!({ "file_format_version": "1.0.0", "ICD": icd });
        let path = self.write("lavapipe.json", &manifest.to_string());
        self.env("VK_ICD_FILENAMES", path)
    }
}

//! The loader, an instance and a device.

#![allow(unsafe_code)]

use super::kinds::{Call, Latency, Platform, Shape};
use super::options::Options;
use anyhow::{Context, Result, ensure};
use ash::{ext, google, khr, nv, vk};
use std::ffi::CStr;
use std::sync::{Arc, Mutex};
use vpace_test_layers::extensions::{self, UnknownNode, WaitForPresent2};

pub struct Instance {
    pub entry: ash::Entry,
    pub raw: ash::Instance,
    pub surfaces: khr::surface::Instance,
    /// Present if a swapchain's compatible modes can be asked for.
    pub surfaces2: Option<khr::get_surface_capabilities2::Instance>,
    _loader: libloading::Library,
}

impl Instance {
    pub fn new(options: &Options) -> Result<Arc<Self>> {
        // SAFETY: this is the loader's entry point, and `Self` keeps the loader open.
        let (entry, loader, offered) = unsafe {
            let loader = libloading::Library::new("libvulkan.so.1")?;
            let entry = ash::Entry::from_static_fn(ash::StaticFn {
                get_instance_proc_addr: *loader.get(b"vkGetInstanceProcAddr")?,
            });
            let offered = entry.enumerate_instance_extension_properties(None)?;
            (entry, loader, offered)
        };
        let mut names = vec![
            khr::surface::NAME,
            match options.platform() {
                Platform::X11 => khr::xcb_surface::NAME,
                Platform::Wayland => khr::wayland_surface::NAME,
                Platform::Headless => ext::headless_surface::NAME,
            },
        ];
        let maintenance =
            options.shape.engine().is_some() && has(&offered, ext::surface_maintenance1::NAME);
        if maintenance || options.wait2 || options.latency == Some(Latency::Reflex) {
            names.push(khr::get_surface_capabilities2::NAME);
        }
        if maintenance {
            names.push(ext::surface_maintenance1::NAME);
        }
        let names = require(&offered, &names)?;
        let application = vk::ApplicationInfo::default()
            .application_name(c"vpace-guest")
            .engine_name(options.shape.engine().unwrap_or_default())
            .engine_version(options.engine_version())
            .api_version(match options.shape {
                Shape::Vkd3d => vk::API_VERSION_1_3,
                _ => vk::API_VERSION_1_1,
            });
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names);
        // SAFETY: all that `info` points to is alive.
        let raw = unsafe { entry.create_instance(&info, None) }.context("vkCreateInstance")?;
        Ok(Arc::new(Self {
            surfaces: khr::surface::Instance::new(&entry, &raw),
            surfaces2: maintenance
                .then(|| khr::get_surface_capabilities2::Instance::new(&entry, &raw)),
            entry,
            raw,
            _loader: loader,
        }))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: everything made from the instance holds a reference to it.
        unsafe { self.raw.destroy_instance(None) }
    }
}

pub enum PresentWait {
    First(khr::present_wait::Device),
    Second(WaitForPresent2),
}

pub struct Device {
    pub raw: ash::Device,
    pub physical: vk::PhysicalDevice,
    pub family: u32,
    pub queue: Mutex<vk::Queue>,
    pub swapchains: khr::swapchain::Device,
    /// Each present can name its mode.
    pub names_modes: bool,
    pub present_wait: Option<PresentWait>,
    pub display_timing: Option<google::display_timing::Device>,
    pub instance: Arc<Instance>,
}

impl Device {
    pub fn new(instance: Arc<Instance>, options: &Options) -> Result<Arc<Self>> {
        let vulkan = &instance.raw;
        // SAFETY: the instance is live, and the physical device is its own.
        let (physical, families, offered) = unsafe {
            let all = vulkan.enumerate_physical_devices()?;
            let physical = *all.first().context("no Vulkan device")?;
            (
                physical,
                vulkan.get_physical_device_queue_family_properties(physical),
                vulkan.enumerate_device_extension_properties(physical)?,
            )
        };
        let family = (families.iter())
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .context("no graphics queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];

        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let mut names = vec![khr::swapchain::NAME];
        let names_modes =
            instance.surfaces2.is_some() && has(&offered, ext::swapchain_maintenance1::NAME);
        let mut maintenance = vk::PhysicalDeviceSwapchainMaintenance1FeaturesEXT::default()
            .swapchain_maintenance1(true);
        if names_modes {
            names.push(ext::swapchain_maintenance1::NAME);
            info = info.push_next(&mut maintenance);
        }
        let mut id = vk::PhysicalDevicePresentIdFeaturesKHR::default();
        let mut wait = vk::PhysicalDevicePresentWaitFeaturesKHR::default();
        let mut wait_names = [khr::present_id::NAME, khr::present_wait::NAME];
        if options.wait2 {
            wait_names = [extensions::PRESENT_ID_2, extensions::PRESENT_WAIT_2];
            id.s_type = extensions::ID_2_FEATURES_TYPE;
            wait.s_type = extensions::WAIT_2_FEATURES_TYPE;
        }
        let must_wait = options.shape == Shape::PresentWait;
        let may_wait = options.shape.engine().is_some() && !options.no_present_wait;
        if (must_wait || may_wait) && wait_names.iter().all(|name| has(&offered, name)) {
            let features = vk::PhysicalDeviceFeatures2::default();
            let mut features = features.push_next(&mut id).push_next(&mut wait);
            // SAFETY: the physical device offers the extensions that these structures belong to.
            unsafe { vulkan.get_physical_device_features2(physical, &mut features) };
            (id.p_next, wait.p_next) = (std::ptr::null_mut(), std::ptr::null_mut());
        }
        let waits = id.present_id == vk::TRUE && wait.present_wait == vk::TRUE;
        ensure!(waits || !must_wait, "the driver lacks {:?}", wait_names[1]);
        if waits {
            names.extend(wait_names);
            info = info.push_next(&mut id).push_next(&mut wait);
        }
        let mut timelines =
            vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
        let mut submit2 =
            vk::PhysicalDeviceSynchronization2Features::default().synchronization2(true);
        if options.shape == Shape::Vkd3d {
            info = info.push_next(&mut submit2);
        }
        if options.shape == Shape::Vkd3d || options.latency == Some(Latency::Reflex) {
            info = info.push_next(&mut timelines);
        }
        let mut one_boolean = vk::PhysicalDevicePresentIdFeaturesKHR::default();
        if let Some(latency) = options.latency {
            if latency == Latency::Reflex {
                names.extend([
                    nv::low_latency2::NAME,
                    khr::present_id::NAME,
                    khr::timeline_semaphore::NAME,
                ]);
            } else {
                names.push(extensions::ANTI_LAG);
                one_boolean.s_type = extensions::ANTI_LAG_FEATURES_TYPE;
            }
            require(&offered, &names)?;
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut one_boolean);
            // SAFETY: the physical device offers the extension that the structure belongs to.
            unsafe { vulkan.get_physical_device_features2(physical, &mut features) };
            ensure!(
                one_boolean.present_id == vk::TRUE,
                "the feature for {latency:?} is off"
            );
            info = info.push_next(&mut one_boolean);
        }
        if options.display_timing {
            names.push(google::display_timing::NAME);
        }
        let mut unknown = UnknownNode::default();
        if options.unknown_node.contains(&Call::Device) {
            info = info.push_next(&mut unknown);
        }
        let names = require(&offered, &names)?;
        let info = info.enabled_extension_names(&names);

        // SAFETY: all that `info` points to is alive, and it asks for the queue taken here. The
        // function is cast to the signature that Vulkan gives it.
        let (raw, queue, wait2) = unsafe {
            let raw = (vulkan.create_device(physical, &info, None)).context("vkCreateDevice")?;
            let queue = raw.get_device_queue(family, 0);
            let wait2 = vulkan.get_device_proc_addr(raw.handle(), c"vkWaitForPresent2KHR".as_ptr());
            let wait2 =
                std::mem::transmute::<vk::PFN_vkVoidFunction, Option<WaitForPresent2>>(wait2);
            (raw, queue, wait2)
        };
        let present_wait = match (waits, options.wait2) {
            (false, _) => None,
            (true, false) => Some(PresentWait::First(khr::present_wait::Device::new(
                vulkan, &raw,
            ))),
            (true, true) => Some(PresentWait::Second(
                wait2.context("no vkWaitForPresent2KHR")?,
            )),
        };
        Ok(Arc::new(Self {
            physical,
            family,
            queue: Mutex::new(queue),
            swapchains: khr::swapchain::Device::new(vulkan, &raw),
            names_modes,
            present_wait,
            display_timing: (options.display_timing)
                .then(|| google::display_timing::Device::new(vulkan, &raw)),
            raw,
            instance,
        }))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: everything made from the device holds a reference to it.
        unsafe { self.raw.destroy_device(None) }
    }
}

fn has(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    (offered.iter()).any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn require(
    offered: &[vk::ExtensionProperties],
    names: &[&'static CStr],
) -> Result<Vec<*const std::ffi::c_char>> {
    let pointer = |name: &&CStr| {
        ensure!(has(offered, name), "the driver lacks {name:?}");
        Ok(name.as_ptr())
    };
    names.iter().map(pointer).collect()
}

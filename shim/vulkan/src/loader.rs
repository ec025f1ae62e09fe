//! The loader's side of the layer interface (`vk_layer.h`), which `ash` does not have, and the
//! plumbing that every hook shares.

#![allow(unsafe_code)]

use crate::chain::{Chain, slice};
use ash::vk;
use std::ffi::{CStr, c_char, c_void};

/// For a handle that the layer never saw made, or a call that nothing below it has, which cannot come
/// of a valid call. Also for a thread that is being ended, which never sees it.
pub const NO_WAY_DOWN: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

#[repr(C)]
pub struct Negotiation {
    pub s_type: u32,
    pub p_next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// One layer's entry in the loader's list. An instance's has no `get_device_proc_addr`, and on
/// Android ends before it, so the fields are read one by one through the pointer.
#[repr(C)]
pub struct LayerLink {
    pub next: *const LayerLink,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
}

#[repr(C)]
struct LayerCreateInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: u32,
    link: *const LayerLink,
}

/// The loader's list of the layers below, in a create info's chain.
pub struct Below {
    /// The one thing in a chain that a layer is meant to write to.
    info: *mut LayerCreateInfo,
    pub link: *const LayerLink,
}

impl Below {
    /// # Safety
    /// `chain` is that of a create info from the loader, and outlives the result.
    pub unsafe fn find(chain: *const c_void, s_type: vk::StructureType) -> Option<Self> {
        const LINK_INFO: u32 = 0;
        // SAFETY: a node of the loader's type is a `LayerCreateInfo`.
        unsafe {
            let info = Chain::new(chain)
                .nodes()
                .filter(|node| node.0 == s_type)
                .map(|node| node.1.cast::<LayerCreateInfo>())
                .find(|&info| (*info).function == LINK_INFO && !(*info).link.is_null())?;
            Some(Self {
                info,
                link: (*info).link,
            })
        }
    }

    /// Calls down with our additions, and again without if those may be why it failed: a game
    /// that starts without the layer must start with it. True if the additions are in force.
    pub fn create(
        &self,
        add: bool,
        mut call: impl FnMut(bool) -> vk::Result,
    ) -> (vk::Result, bool) {
        let mut attempt = |add| {
            // SAFETY: `find` checked both pointers. Each layer below moves the link on, so every
            // attempt sets it anew.
            unsafe { (*self.info).link = (*self.link).next };
            (call(add), add)
        };
        match attempt(add) {
            (
                vk::Result::ERROR_EXTENSION_NOT_PRESENT | vk::Result::ERROR_FEATURE_NOT_PRESENT,
                true,
            ) => attempt(false),
            outcome => outcome,
        }
    }
}

/// What an instance shares with its physical devices, and a device with its queues.
///
/// # Safety
/// `handle` is a live dispatchable handle.
pub unsafe fn dispatch_key(handle: impl vk::Handle) -> usize {
    // SAFETY: every dispatchable object starts with the loader's pointer.
    unsafe { *(handle.as_raw() as usize as *const usize) }
}

/// Runs one of Vulkan's count-then-fill queries. A failed one gives nothing.
pub fn enumerate<T: Clone + Default>(
    mut query: impl FnMut(&mut u32, *mut T) -> vk::Result,
) -> Vec<T> {
    let mut count = 0;
    if query(&mut count, std::ptr::null_mut()) != vk::Result::SUCCESS {
        return Vec::new();
    }
    let mut items = vec![T::default(); count as usize];
    let filled = query(&mut count, items.as_mut_ptr()).as_raw() >= 0;
    items.truncate(if filled { count as usize } else { 0 });
    items
}

/// Answers one of those queries.
///
/// # Safety
/// `array` is null, or has room for `count`.
pub unsafe fn hand_out<T: Copy>(items: &[T], count: &mut u32, array: *mut T) -> vk::Result {
    let room = if array.is_null() { u32::MAX } else { *count };
    *count = room.min(items.len() as u32);
    if !array.is_null() {
        // SAFETY: the caller's promise.
        unsafe { array.copy_from_nonoverlapping(items.as_ptr(), *count as usize) };
    }
    match (room as usize) < items.len() {
        true => vk::Result::INCOMPLETE,
        false => vk::Result::SUCCESS,
    }
}

/// A create info's extension names, which the layer edits.
pub struct Names(pub Vec<*const c_char>);

impl Names {
    /// # Safety
    /// These are a create info's, and outlive the result.
    pub unsafe fn new(names: *const *const c_char, count: u32) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { slice(names, count) }.to_vec())
    }

    fn position(&self, name: &CStr) -> Option<usize> {
        // SAFETY: each is a C string, from `new` or `add`.
        (self.0.iter()).position(|&enabled| unsafe { CStr::from_ptr(enabled) } == name)
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.position(name).is_some()
    }

    pub fn remove(&mut self, name: &CStr) {
        while let Some(at) = self.position(name) {
            self.0.remove(at);
        }
    }

    pub fn add(&mut self, name: &'static CStr) {
        if !self.has(name) {
            self.0.push(name.as_ptr());
        }
    }
}

/// Declares a table of the next layer's functions. They are `Option`s because `ash`'s own tables
/// replace a missing one with a stub that panics.
macro_rules! functions {
    ($table:ident { $($field:ident: $type:ty = $name:literal,)* }) => {
        pub struct $table {
            $(pub $field: Option<$type>,)*
        }

        impl $table {
            /// # Safety
            /// `find` gives the Vulkan function of that name, or none.
            pub unsafe fn load(find: impl Fn(&std::ffi::CStr) -> ash::vk::PFN_vkVoidFunction) -> Self {
                Self {
                    // SAFETY: the type is that of the named function.
                    $($field: unsafe {
                        std::mem::transmute::<ash::vk::PFN_vkVoidFunction, Option<$type>>(find($name))
                    },)*
                }
            }
        }
    };
}
pub(crate) use functions;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_creation_refused_for_our_additions_is_tried_again_from_the_same_link() {
        unsafe extern "system" fn none<H>(_: H, _: *const c_char) -> vk::PFN_vkVoidFunction {
            None
        }
        let link = |next| LayerLink {
            next,
            get_instance_proc_addr: none,
            get_device_proc_addr: none,
        };
        let last = link(std::ptr::null());
        let ours = link(&raw const last);
        let s_type = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
        let mut info = LayerCreateInfo {
            s_type,
            p_next: std::ptr::null(),
            function: 0,
            link: &raw const ours,
        };
        let info = &raw mut info;
        // SAFETY: `info` outlives `below`.
        let below = unsafe { Below::find(info.cast(), s_type) }.unwrap();
        let outcome = below.create(true, |added| {
            // SAFETY: as above. The next layer takes its link and moves the list on.
            let link = unsafe { std::mem::take(&mut (*info).link) };
            assert_eq!(link, &raw const last);
            if added {
                vk::Result::ERROR_FEATURE_NOT_PRESENT
            } else {
                vk::Result::SUCCESS
            }
        });
        assert_eq!(outcome, (vk::Result::SUCCESS, false));
    }
}

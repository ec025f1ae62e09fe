//! Reading `pNext` chains, and taking a node out of one without writing to the game's memory.

#![allow(unsafe_code)]

use ash::vk::{self, TaggedStructure};
use std::ffi::c_void;
use std::mem::MaybeUninit;

type Node = vk::BaseInStructure<'static>;

/// `VkPresentId2KHR`, which is newer than `ash` and laid out as `VkPresentIdKHR` is.
pub const PRESENT_ID_2: vk::StructureType = vk::StructureType::from_raw(1_000_479_001);

/// # Safety
/// `chain` is null or a valid chain that outlives the iterator.
pub unsafe fn nodes(chain: *const c_void) -> impl Iterator<Item = *const Node> {
    let non_null = |node: *const Node| (!node.is_null()).then_some(node);
    std::iter::successors(non_null(chain.cast()), move |&node| {
        // SAFETY: every node starts with its type and the next one's address.
        non_null(unsafe { (*node).p_next })
    })
}

/// # Safety
/// `chain` is valid for `'a`, and a node of type `s_type` is a `T`.
pub unsafe fn find_as<'a, T>(chain: *const c_void, s_type: vk::StructureType) -> Option<&'a T> {
    // SAFETY: the caller's promise.
    unsafe {
        nodes(chain)
            .find(|&node| (*node).s_type == s_type)
            .map(|node| &*node.cast())
    }
}

/// # Safety
/// `chain` is valid for `'a`.
pub unsafe fn find<'a, T: TaggedStructure>(chain: *const c_void) -> Option<&'a T> {
    // SAFETY: the tag is `T`'s own.
    unsafe { find_as(chain, T::STRUCTURE_TYPE) }
}

/// The size of each node that may extend a swapchain's create info or a present.
fn size(s_type: vk::StructureType) -> Option<usize> {
    macro_rules! sizes {
        ($($node:ident)*) => { [$((vk::$node::STRUCTURE_TYPE, size_of::<vk::$node>()),)*] };
    }
    let known = const {
        sizes!(
            DeviceGroupSwapchainCreateInfoKHR ImageCompressionControlEXT ImageFormatListCreateInfo
            SurfaceFullScreenExclusiveInfoEXT SwapchainCounterCreateInfoEXT
            SwapchainDisplayNativeHdrCreateInfoAMD SwapchainLatencyCreateInfoNV
            SwapchainPresentBarrierCreateInfoNV SwapchainPresentScalingCreateInfoEXT
            DeviceGroupPresentInfoKHR DisplayPresentInfoKHR FrameBoundaryEXT PresentIdKHR
            PresentRegionsKHR PresentTimesInfoGOOGLE SwapchainPresentFenceInfoEXT
        )
    };
    let s_type = if s_type == PRESENT_ID_2 {
        vk::PresentIdKHR::STRUCTURE_TYPE
    } else {
        s_type
    };
    known
        .iter()
        .find(|known| known.0 == s_type)
        .map(|known| known.1)
}

/// Stack space for copies of a chain's nodes: more than one of every known kind takes.
pub struct Copies([MaybeUninit<u64>; 64]);

impl Copies {
    pub fn new() -> Self {
        Self([MaybeUninit::uninit(); 64])
    }

    /// `chain` without its `T`: copies of the nodes before that, then the game's own nodes after
    /// it. `None` if one of the former is of a kind, and so a size, that the layer does not know.
    ///
    /// # Safety
    /// `chain` is valid. The result is valid for as long as it is and `self` stays in place.
    pub unsafe fn without<T: TaggedStructure>(
        &mut self,
        chain: *const c_void,
    ) -> Option<*const c_void> {
        // SAFETY: each node has the size of its type, and each copy gets that much aligned space.
        unsafe {
            let Some(unwanted) = nodes(chain).find(|&node| (*node).s_type == T::STRUCTURE_TYPE)
            else {
                return Some(chain);
            };
            let mut head = std::ptr::null();
            let mut tail: *mut *const Node = &raw mut head;
            let mut free = &mut self.0[..];
            for node in nodes(chain).take_while(|&node| node != unwanted) {
                let bytes = size((*node).s_type)?;
                let copy = free
                    .split_off_mut(..bytes.div_ceil(8))?
                    .as_mut_ptr()
                    .cast::<Node>();
                copy.cast::<u8>()
                    .copy_from_nonoverlapping(node.cast(), bytes);
                *tail = copy;
                tail = &raw mut (*copy).p_next;
            }
            *tail = (*unwanted).p_next;
            Some(head.cast())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Modes = vk::SwapchainPresentModeInfoEXT<'static>;

    fn unknown() -> Node {
        Node {
            s_type: vk::StructureType::from_raw(1_999_999_000),
            ..Node::default()
        }
    }

    #[test]
    fn a_node_is_left_out_of_a_copy_and_the_games_chain_is_untouched() {
        let after = unknown();
        let modes = Modes {
            p_next: (&raw const after).cast(),
            ..Modes::default()
        };
        let mut ids = vk::PresentIdKHR::default().present_ids(&[41]);
        ids.p_next = (&raw const modes).cast();
        let mut copies = Copies::new();
        // SAFETY: all nodes outlive the chain.
        unsafe {
            let chain = copies.without::<Modes>((&raw const ids).cast()).unwrap();
            assert_eq!(nodes(chain).skip(1).collect::<Vec<_>>(), [&raw const after]);
            assert_eq!(*find::<vk::PresentIdKHR>(chain).unwrap().p_present_ids, 41);
        }
        assert_eq!(ids.p_next, (&raw const modes).cast());
    }

    #[test]
    fn an_unknown_node_matters_only_before_the_one_to_go() {
        let modes = Modes::default();
        let mut before = unknown();
        let mut copies = Copies::new();
        // SAFETY: all nodes outlive the chain.
        unsafe {
            let chain = (&raw const before).cast();
            assert_eq!(copies.without::<Modes>(chain), Some(chain));
            before.p_next = (&raw const modes).cast();
            assert_eq!(copies.without::<Modes>((&raw const before).cast()), None);
        }
    }
}

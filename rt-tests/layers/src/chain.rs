//! Walking `pNext` chains.

use crate::extensions::UnknownNode;
use ash::vk;
use std::ffi::c_void;

/// The structures chained to one call's argument.
#[derive(Clone, Copy)]
pub struct Chain(*mut vk::BaseOutStructure<'static>);

impl Chain {
    /// # Safety
    /// `first` is a valid `pNext`, and stays so while the chain is used.
    pub unsafe fn new(first: *const c_void) -> Self {
        Self(first.cast_mut().cast())
    }

    pub fn nodes<T>(self, types: &[vk::StructureType]) -> impl Iterator<Item = *mut T> {
        let link = |node: *mut vk::BaseOutStructure<'static>| (!node.is_null()).then_some(node);
        // SAFETY: every node starts with these two fields.
        let all = std::iter::successors(link(self.0), move |&node| link(unsafe { (*node).p_next }));
        // SAFETY: as above.
        all.filter(|&node| types.contains(unsafe { &(*node).s_type }))
            .map(<*mut _>::cast)
    }

    pub fn find<T: vk::TaggedStructure + Copy>(self) -> Option<T> {
        // SAFETY: the tag says what the node is.
        (self.nodes::<T>(&[T::STRUCTURE_TYPE]).next()).map(|node| unsafe { *node })
    }

    pub fn has_unknown_node(self) -> bool {
        // SAFETY: the tag says what the node is.
        (self.nodes::<UnknownNode>(&[UnknownNode::TYPE])).any(|node| unsafe { &*node }.is_intact())
    }

    /// Keeps these structures from the real driver during `call`, by retagging them in place. A
    /// layer that ships may not do that; the guest's structures are known to be writable.
    pub fn hiding<R>(self, types: &[vk::StructureType], call: impl FnOnce() -> R) -> R {
        let retag = |tag: *mut vk::StructureType, to| {
            // SAFETY: a node starts with its tag.
            unsafe { (tag, tag.replace(to)) }
        };
        let ignored = vk::StructureType::from_raw(1_000_999_001);
        let hidden = Vec::from_iter(self.nodes(types).map(|tag| retag(tag, ignored)));
        let result = call();
        for (tag, was) in hidden {
            retag(tag, was);
        }
        result
    }
}

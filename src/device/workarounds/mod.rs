//! One file for each fault of Halide's GPU back ends. Each opens with the fault and the releases
//! that have it. Halide 22 is its main branch, at the commit that `docs/generators.md` names.

pub(super) mod d3d12_sync;
pub(super) mod embedded_buffers;
pub(super) mod empty_buffers;
pub(super) mod gaps;
pub(super) mod metal_waits;
pub(super) mod vulkan_alignment;
pub(super) mod vulkan_blocks;
pub(super) mod vulkan_crops;
pub(super) mod vulkan_loader;
pub(super) mod vulkan_no_driver;
pub(super) mod webgpu_copies;

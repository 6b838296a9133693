//! The benchmark set. Every pipeline takes planar bytes to planar bytes of the same size.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Five scheduled as tutorials teach, one by strips, one with unbalanced rows.
    Everyday,
    /// Shapes of parallelism and allocation that could suffer from the hooks.
    Shapes,
    /// Tuned by hand, in several stages with large intermediates.
    Expert,
    /// Those of `examples/photo`.
    Example,
    /// Like the everyday ones, and the hooks are never tuned to them.
    HeldOut,
    /// The same, and tuned by hand.
    HeldOutExpert,
    /// Tuned by hand, and only for the jobs that make a new image.
    Rgb,
    /// Next to no work.
    Minimal,
    /// Named as their back end's feature.
    Gpu,
}

pub struct Case {
    pub name: &'static str,
    pub group: Group,
    pub channels: usize,
}

const fn case(name: &'static str, group: Group, channels: usize) -> Case {
    Case {
        name,
        group,
        channels,
    }
}

pub const CASES: &[Case] = &[
    case("brighten", Group::Everyday, 3),
    case("blur", Group::Everyday, 1),
    case("edges", Group::Everyday, 1),
    case("unsharp", Group::Everyday, 3),
    case("pyramid", Group::Everyday, 1),
    case("blur_strips", Group::Everyday, 3),
    case("unbalanced", Group::Everyday, 1),
    case("histogram", Group::Shapes, 1),
    case("matrix_product", Group::Shapes, 1),
    case("nested", Group::Shapes, 3),
    case("async_stage", Group::Shapes, 1),
    case("async_chain", Group::Shapes, 1),
    case("skewed", Group::Shapes, 1),
    case("small_allocations", Group::Shapes, 1),
    case("detail_boost", Group::Expert, 3),
    case("guided_filter", Group::Expert, 1),
    case("recursive_blur", Group::Expert, 3),
    case("sharpen", Group::Example, 3),
    case("tone", Group::Example, 3),
    case("sepia", Group::HeldOut, 3),
    case("opening", Group::HeldOut, 1),
    case("corners", Group::HeldOut, 1),
    case("gaussian", Group::HeldOut, 3),
    case("median_strips", Group::HeldOut, 1),
    case("bloom", Group::HeldOutExpert, 3),
    case("colour_matrix", Group::Rgb, 3),
    case("binomial", Group::Rgb, 3),
    case("chroma_denoise", Group::Rgb, 3),
    case("filmic", Group::Rgb, 3),
    case("outline", Group::Rgb, 3),
    case("minimal", Group::Minimal, 1),
    case("opencl", Group::Gpu, 3),
    case("vulkan", Group::Gpu, 3),
    case("cuda", Group::Gpu, 3),
];

//! How a pipeline uses devices, told from the runtime functions that it calls.

use crate::signature::Pipeline;
use crate::target::GPUS;

/// Nothing in an archive says which stage is memoized, so the harmless cases are refused too.
pub(super) fn check(pipeline: &Pipeline) -> Result<(), String> {
    if pipeline.imports.contains("halide_memoization_cache_store") && !devices(pipeline).is_empty()
    {
        return Err(format!(
            "the pipeline `{}` has both GPU stages and `memoize()`. Halide's cache keeps device \
             memory that the pipeline frees, and a hit gives wrong pixels or crashes. Remove \
             `memoize()`, or compute that stage in a CPU pipeline of its own and pass the result in",
            pipeline.name
        ));
    }
    Ok(())
}

/// The `DEVICE` constant, or nothing if no stage runs on a GPU.
pub(super) fn device_item(pipeline: &Pipeline) -> String {
    devices(pipeline).first().map_or(String::new(), |device| {
        format!(
            "/// The back end of the pipeline's GPU stages.\n\
             pub const DEVICE: __halide_sys::Device = {device};\n"
        )
    })
}

/// The value of `Pipeline::offload`.
pub(super) fn field(pipeline: &Pipeline) -> String {
    let imports = |part: &str| pipeline.imports.iter().any(|name| name.contains(part));
    let downloads = imports("halide_copy_to_host") || imports("halide_buffer_copy");
    let devices = devices(pipeline);
    if devices.is_empty() && !downloads && !imports("halide_copy_to_device") {
        return "None".to_owned();
    }
    format!(
        "Some(&__halide_sys::generated::Offload {{ devices: &[{}], downloads: {downloads} }})",
        devices.join(", ")
    )
}

fn devices(pipeline: &Pipeline) -> Vec<String> {
    let is_called = |feature: &str| {
        let prefix = format!("halide_{feature}_");
        pipeline.imports.iter().any(|it| it.starts_with(&prefix))
    };
    (GPUS.iter().filter(|(feature, _)| is_called(feature)))
        .map(|(_, constant)| format!("__halide_sys::Device::{constant}"))
        .collect()
}

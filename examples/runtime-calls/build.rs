//! Links a runtime alone.

fn main() -> Result<(), halide_sys_build::Error> {
    halide_sys_build::Build::new().compile()
}

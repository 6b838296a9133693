use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    let mut build = Build::new();
    for name in ["blur", "curve", "fir", "median"] {
        let generator = Generator::cpp(name, format!("../generators/{name}.cpp"));
        if cfg!(feature = "versus-host") {
            let host = generator.clone().target("host");
            build = build.generator(host.function_name(&format!("host::{name}")));
        }
        build = build.generator(generator);
    }
    build.compile()
}

//! A build script that takes its `Build` from the command line, as in
//! `cpp blur blur.cpp param radius 3 archive libx.a`, so that tests need not compile one each.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    let mut words = std::env::args().skip(1);
    let mut build = Build::new();
    let mut generators: Vec<Generator> = Vec::new();
    let mut has_c_callers = true;
    while let Some(method) = words.next() {
        let mut next = || words.next().expect("an argument is missing");
        match method.as_str() {
            "range" => {
                let (pipeline, scalar) = (next(), next());
                let [min, max] = [next(), next()].map(|end| end.parse::<f64>().unwrap());
                build = build.range(&pipeline, &scalar, min..=max);
            }
            "for_rust" => has_c_callers = false,
            "archive" => build = build.archive(next()),
            "prebuilt" => build = build.prebuilt(next()),
            "runtime_feature" => build = build.runtime_feature(&next()),
            "cpp" => generators.push(Generator::cpp(&next(), next())),
            "python" => generators.push(Generator::python(&next(), next())),
            option => {
                let last = generators.pop().expect("options follow a generator");
                generators.push(configure(last, option, next));
            }
        }
    }
    let build = generators.into_iter().fold(build, Build::generator);
    if !has_c_callers {
        return build.compile();
    }
    for artifacts in build.compile_with_artifacts()? {
        let name = artifacts.name();
        println!("{name}.symbol={}", artifacts.symbol());
        println!("{name}.targets={}", artifacts.targets().join(","));
        println!("{name}.dir={}", artifacts.dir().display());
        println!("{name}.header={}", artifacts.header().display());
        println!("{name}.archive={}", artifacts.archive().display());
    }
    Ok(())
}

fn configure(generator: Generator, option: &str, mut next: impl FnMut() -> String) -> Generator {
    match option {
        "autoscheduler" => generator.autoscheduler(&next()),
        "define" => generator.define(&next(), next().as_str()),
        "depends_on" => generator.depends_on(next()),
        "emit" => generator.emit(&next()),
        "exported" => generator.exported(),
        "feature" => generator.feature(&next()),
        "flag" => generator.flag(next()),
        "function_name" => generator.function_name(&next()),
        "gradient_descent" => generator.gradient_descent(),
        "include" => generator.include(next()),
        "link_arg" => generator.link_arg(next()),
        "param" => generator.param(&next(), &next()),
        "plugin" => generator.plugin(next()),
        "source" => generator.source(next()),
        "target" => generator.target(&next()),
        _ => panic!("no option {option}"),
    }
}

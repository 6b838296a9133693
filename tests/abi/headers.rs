//! A set of runtime headers, as a C compiler sees it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Target, run};

const SUFFIXES: [&str; 7] = [
    "",
    "Cuda",
    "D3D12Compute",
    "Metal",
    "OpenCL",
    "Vulkan",
    "WebGPU",
];

pub struct Headers {
    folder: PathBuf,
}

impl Headers {
    /// Copies the headers, with the few places that only make sense as C++ respelled in C.
    pub fn copy(from: &Path, folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        // Otherwise this tag's scope is one parameter list.
        let mut all = String::from("struct VkAllocationCallbacks;\n");
        for suffix in SUFFIXES {
            let name = format!("HalideRuntime{suffix}.h");
            let text = fs::read_to_string(from.join(&name))
                .unwrap_or_else(|error| panic!("no {name} in {}: {error}", from.display()))
                .replace("bool create = true", "bool create")
                .replace(
                    "  halide_type_t arg_types",
                    "  struct halide_type_t arg_types",
                )
                // In C, empty parentheses would match any parameters.
                .replace("();", "(void);");
            fs::write(folder.join(&name), text).unwrap();
            all += &format!("#include \"{name}\"\n");
        }
        fs::write(folder.join("all.h"), all).unwrap();
        // Included but unused in C, and other targets have no C library here.
        fs::write(folder.join("string.h"), "").unwrap();
        Self { folder }
    }

    pub fn declares(&self, name: &str) -> bool {
        let text = fs::read_to_string(self.folder.join("HalideRuntime.h"));
        text.unwrap().contains(name)
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let path = self.folder.join(name);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(from), "{name} has no `{from}`");
        fs::write(path, text.replace(from, to)).unwrap();
    }

    /// Compiles C that follows the headers.
    pub fn compile(&self, target: Target, source: &str) -> Result<(), String> {
        self.run_compiler(target, "-fsyntax-only", source).map(drop)
    }

    /// Every name that the headers declare, with fields as `struct.field`.
    pub fn names(&self, target: Target) -> Result<BTreeSet<String>, String> {
        let text = self.run_compiler(target, "-E", "")?;
        let code = text.lines().filter(|line| !line.starts_with('#'));
        Ok(declared_names(&code.flat_map(tokens).collect::<Vec<_>>()))
    }

    fn run_compiler(&self, target: Target, action: &str, source: &str) -> Result<String, String> {
        let path = self.folder.join("probe.c");
        fs::write(&path, format!("#include \"all.h\"\n{source}\n")).unwrap();
        let mut compiler = target.compiler();
        compiler.args([action, "-std=c11", "-ffreestanding", "-I"]);
        run(compiler.args([&self.folder, &path]))
    }
}

/// Words and single punctuation marks.
fn tokens(line: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut start = 0;
    for (at, mark) in line.match_indices(|c: char| !c.is_alphanumeric() && c != '_') {
        tokens.extend([&line[start..at], mark]);
        start = at + mark.len();
    }
    tokens.push(&line[start..]);
    tokens.retain(|token| !token.trim().is_empty());
    tokens
}

/// Whether a name is Halide's, or Vulkan's. The tags behind Vulkan's handles vary by target.
pub fn is_listed(name: &str) -> bool {
    name.starts_with("halide_") || name.starts_with("Vk") && !name.ends_with("_T")
}

fn declared_names(tokens: &[&str]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let (mut owner, mut braces, mut parentheses) = ("", 0, 0);
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "{" if braces == 0 => (owner, braces) = (tokens[at - 1], 1),
            "{" => braces += 1,
            "}" => braces -= 1,
            "(" => parentheses += 1,
            ")" => parentheses -= 1,
            _ if is_listed(token) => names.extend([token.to_owned()]),
            _ if braces > 0 && is_listed(owner) => {
                let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
                let is_data = parentheses == 0 && matches!(tokens[at + 1], ";" | "," | "[");
                let is_function = parentheses == 1 && tokens[at - 2..at] == ["(", "*"];
                if is_word && (is_data || is_function) {
                    names.insert(format!("{owner}.{token}"));
                }
            }
            _ => {}
        }
    }
    names
}

//! Restates the Rust bindings as compile-time assertions in C.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::{
    Attribute, Fields, FnArg, ForeignItem, GenericArgument, Item, PathArguments, ReturnType, Type,
};

use crate::headers::is_listed;

/// What bindgen appends to a struct's name for its one anonymous union, the field `u`.
const ANONYMOUS: &str = "__bindgen_ty_1";

#[derive(Default)]
pub struct Probe {
    /// The assertions, one to a line.
    pub c: String,
    /// Rust statements that print more of them, with the layouts that rustc chose.
    pub rust: String,
    /// Every name in the bindings, with fields as `struct.field`.
    pub names: BTreeSet<String>,
    pub functions: usize,
    /// How C refers to each type that the bindings define.
    spellings: BTreeMap<String, String>,
}

impl Probe {
    pub fn new(bindings: &str) -> Self {
        let items = syn::parse_file(bindings).unwrap().items;
        let spellings = items.iter().filter_map(spelling).collect();
        let mut probe = Self {
            spellings,
            ..Self::default()
        };
        for item in &items {
            match item {
                Item::Const(item) => probe.constant(&text(&item.ident), &text(&item.expr)),
                Item::Type(item) => probe.alias(&text(&item.ident), &item.ty),
                Item::Struct(item) => {
                    probe.record("struct", &text(&item.ident), &item.attrs, &item.fields)
                }
                Item::Union(item) => probe.record(
                    "union",
                    &text(&item.ident),
                    &item.attrs,
                    &syn::Fields::Named(item.fields.clone()),
                ),
                Item::ForeignMod(block) => block.items.iter().for_each(|item| probe.function(item)),
                Item::Enum(item) => assert_eq!(item.ident, "Status"),
                Item::Impl(_) => {}
                other => panic!("no check for {}", text(other)),
            }
        }
        probe.names.retain(|name| is_listed(name));
        probe
    }

    fn assert(&mut self, what: &str, name: &str, condition: String) {
        self.c += &format!("_Static_assert({condition}, \"{what} of {name}\");\n");
        self.names.insert(name.into());
    }

    fn assert_same_type(&mut self, what: &str, name: &str, a: &str, b: &str) {
        // Through pointers, since the builtin ignores a `const` at the top.
        let condition = format!("__builtin_types_compatible_p(__typeof__({a}) *, {b} *)");
        self.assert(what, name, condition);
    }

    fn assert_same_layout(&mut self, name: &str, a: &str, b: &str) {
        self.assert("size", name, format!("sizeof({a}) == sizeof({b})"));
        self.assert("alignment", name, format!("_Alignof({a}) == _Alignof({b})"));
    }

    fn assert_rustc_agrees(&mut self, c: String, rust: String) {
        self.rust += &format!("println!(r#\"_Static_assert({c} == {{}}, \"\");\"#, {rust});\n");
    }

    fn constant(&mut self, name: &str, value: &str) {
        self.assert("value", name, format!("{name} == {value}"));
    }

    fn alias(&mut self, name: &str, ty: &Type) {
        let (theirs, ours) = (self.spellings[name].clone(), self.c_type(ty));
        if is_integer(ty) {
            // An enum's sign is up to the compiler, and Vulkan's 64-bit handles may be pointers.
            self.assert_same_layout(name, &theirs, &ours);
        } else {
            self.assert_same_type("type", name, &theirs, &ours);
        }
    }

    fn function(&mut self, item: &ForeignItem) {
        let ForeignItem::Fn(function) = item else {
            panic!("no check for {}", text(item))
        };
        let parameters = function.sig.inputs.iter().map(|input| match input {
            FnArg::Typed(parameter) => &*parameter.ty,
            FnArg::Receiver(_) => unreachable!(),
        });
        let name = text(&function.sig.ident);
        let ours = self.c_function(parameters, &function.sig.output);
        self.assert_same_type("signature", &name, &name, &ours);
        self.functions += 1;
    }

    /// Declares the Rust type again in C, which is what `repr(C)` means, and compares the two.
    fn record(
        &mut self,
        keyword: &str,
        rust_name: &str,
        attributes: &[Attribute],
        fields: &Fields,
    ) {
        let name = rust_name.trim_end_matches(ANONYMOUS);
        self.names.insert(name.into());
        let fields: Vec<_> = fields
            .iter()
            .map(|f| (text(&f.ident), self.c_type(&f.ty)))
            .collect();
        if fields[0].0 == "_unused" {
            return; // Opaque.
        }
        let (theirs, ours) = (
            self.spellings[rust_name].clone(),
            format!("{keyword} rust_{rust_name}"),
        );
        let members: String = fields
            .iter()
            .map(|(field, ty)| format!("{ty} {field}; "))
            .collect();
        self.c += &format!("{ours} {{ {members}}} {};\n", c_alignment(attributes));
        self.assert_same_layout(name, &theirs, &ours);
        self.assert_rustc_agrees(
            format!("sizeof({theirs})"),
            format!("size_of::<{rust_name}>()"),
        );
        self.assert_rustc_agrees(
            format!("_Alignof({theirs})"),
            format!("align_of::<{rust_name}>()"),
        );

        for (rust_field, ty) in &fields {
            let field = rust_field.trim_end_matches('_');
            let path = format!("{name}.{field}");
            let offset = format!("offsetof({theirs}, {field})");
            self.assert(
                "offset",
                &path,
                format!("{offset} == offsetof({ours}, {rust_field})"),
            );
            self.assert_same_type("type", &path, &format!("(({theirs} *)0)->{field}"), ty);
            self.assert_rustc_agrees(
                offset,
                format!("std::mem::offset_of!({rust_name}, {rust_field})"),
            );
        }
    }

    /// A C type that can stand before a name: `__typeof__` spares us C's declarator syntax.
    fn c_type(&self, ty: &Type) -> String {
        match ty {
            Type::Ptr(pointer) => {
                let qualifier = match pointer.mutability {
                    syn::PointerMutability::Const(_) => "const",
                    syn::PointerMutability::Mut(_) => "",
                };
                format!("__typeof__({} {qualifier} *)", self.c_type(&pointer.elem))
            }
            Type::Array(array) => {
                let length = text(&array.len).replace("usize", "");
                format!("__typeof__({}[{length}])", self.c_type(&array.elem))
            }
            Type::FnPtr(function) => {
                let parameters = function.inputs.iter().map(|input| &input.ty);
                format!(
                    "__typeof__({} *)",
                    self.c_function(parameters, &function.output)
                )
            }
            Type::Path(path) => {
                let last = path.path.segments.last().unwrap();
                match &last.arguments {
                    PathArguments::AngleBracketed(option) => match &option.args[0] {
                        GenericArgument::Type(function @ Type::FnPtr(_)) => self.c_type(function),
                        _ => panic!("no C for {}", text(ty)),
                    },
                    _ => self.c_name(&text(&last.ident)),
                }
            }
            _ => panic!("no C for {}", text(ty)),
        }
    }

    fn c_function<'a>(
        &self,
        parameters: impl Iterator<Item = &'a Type>,
        output: &ReturnType,
    ) -> String {
        let parameters = parameters
            .map(|ty| self.c_type(ty))
            .reduce(|a, b| a + ", " + &b);
        let result = match output {
            ReturnType::Default => "void".into(),
            ReturnType::Type(_, ty) => self.c_type(ty),
        };
        format!(
            "__typeof__({result} ({}))",
            parameters.as_deref().unwrap_or("void")
        )
    }

    fn c_name(&self, name: &str) -> String {
        match name {
            "bool" => name.into(),
            "c_void" | "c_char" | "c_int" => name["c_".len()..].into(),
            "c_uint" => "unsigned".into(),
            "f32" => "float".into(),
            "f64" => "double".into(),
            "usize" => "size_t".into(),
            "i8" | "i16" | "i32" | "i64" => format!("int{}_t", &name[1..]),
            "u8" | "u16" | "u32" | "u64" => format!("uint{}_t", &name[1..]),
            _ => self.spellings[name].clone(),
        }
    }
}

fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().unwrap().arguments.is_none())
}

/// A type's name, and how C refers to it.
fn spelling(item: &Item) -> Option<(String, String)> {
    let (name, prefix) = match item {
        Item::Struct(item) => (text(&item.ident), "struct "),
        Item::Union(item) => {
            let name = text(&item.ident);
            let owner = name.trim_end_matches(ANONYMOUS);
            let spelling = format!("__typeof__(((struct {owner} *)0)->u)");
            return Some((name, spelling));
        }
        Item::Type(item) => {
            let name = text(&item.ident);
            // Halide's enums all have a tag, but for `halide_buffer_flags`.
            let is_tagged_enum = is_integer(&item.ty) && name.ends_with("_t");
            (name, if is_tagged_enum { "enum " } else { "" })
        }
        _ => return None,
    };
    Some((name.clone(), format!("{prefix}{name}")))
}

fn c_alignment(attributes: &[Attribute]) -> &'static str {
    let reprs = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"));
    let reprs: String = reprs.map(|attribute| text(&attribute.meta)).collect();
    match reprs.replace(' ', "").as_str() {
        "repr(C)" => "",
        "repr(C)repr(align(8))" => "__attribute__((aligned(8)))",
        other => panic!("no C for {other}"),
    }
}

//! Fault (Halide 14 to 22): a pipeline's messages call an output by the name of the Func that
//! computes it: `f0` after `output = f`, or `output$2` in an archive's second variant. Only its
//! metadata has the generator's name.
//!
//! So this puts the generator's names into the messages.

/// An output with two names.
pub(super) struct Renamed {
    in_messages: String,
    in_generator: &'static str,
}

/// What stands before the name of a buffer or Func in the runtime's messages.
const BEFORE_A_NAME: [&str; 7] = [
    "buffer ",
    "func ",
    "function ",
    " in ",
    " of ",
    " on ",
    "argument ",
];

/// What follows one in a constraint.
const AFTER_A_NAME: [&str; 3] = [".stride.", ".min.", ".extent."];

impl Renamed {
    /// From what the pipeline said when the output `in_generator` was null.
    pub fn from_refusal(in_generator: &'static str, refusal: &str) -> Option<Self> {
        let rest = refusal.strip_prefix("Buffer argument ")?;
        let (name, _) = rest.rsplit_once(" is ")?;
        (name != in_generator && !name.is_empty()).then(|| Self {
            in_messages: name.to_owned(),
            in_generator,
        })
    }

    /// If `text` starts with this output's name, what follows the name. `before` is the message up
    /// to `text`, and helps to tell a name from an ordinary word.
    fn strip<'a>(&self, before: &str, text: &'a str) -> Option<&'a str> {
        let after = text.strip_prefix(&self.in_messages)?;
        let is_whole_word = !before.ends_with(is_in_a_name) && !after.starts_with(is_in_a_name);
        let is_a_name = BEFORE_A_NAME.iter().any(|it| before.ends_with(it))
            || AFTER_A_NAME.iter().any(|it| after.starts_with(it));
        (is_whole_word && is_a_name).then_some(after)
    }
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// `message` with the user's name for each output.
pub(super) fn restore(message: &str, outputs: &[Renamed]) -> String {
    let (mut restored, mut rest) = (String::with_capacity(message.len()), message);
    while let Some(first) = rest.chars().next() {
        let starts_here = |it: &Renamed| Some((it.in_generator, it.strip(&restored, rest)?));
        if let Some((name, after)) = outputs.iter().find_map(starts_here) {
            restored.push_str(name);
            rest = after;
        } else {
            restored.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    restored
}

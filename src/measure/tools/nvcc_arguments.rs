//! Stops a book's nvcc flags from being interpreted by a shell.
//!
//! nvcc pastes its arguments into shell commands with little or no quoting. A macro or an include
//! folder with special characters therefore goes in a response file for the host compiler, which
//! does all the preprocessing. Any other flag with such characters is rejected.

use crate::support::hinted::HintedError;

/// Prefixes of the nvcc, host compiler and linker options that name a program to run.
const OPTIONS_THAT_RUN_PROGRAMS: &[&str] = &[
    "-B",
    "-arbin",
    "-archiver-binary",
    "-ccbin",
    "-compiler-bindir",
    "-config",
    "-error-handling-script",
    "-fmodule-mapper",
    "-fpass-plugin",
    "-fplugin",
    "-ld-path",
    "-load",
    "-plugin",
    "-prefix",
    "-run",
    "-specs",
    "-target-dir",
    "-wrapper",
];

/// A book's flags and include folders, split by how they reach the compiler.
#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    /// For nvcc's command line.
    pub direct: Vec<String>,
    /// The text of the host compiler's response file.
    pub response: String,
}

/// Whether `text` passes through both nvcc and a shell unchanged.
pub fn is_shell_safe(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || "_-+=./:".contains(c) || (cfg!(windows) && c == '\\'))
}

impl Arguments {
    /// Splits `flags`. Fails on a flag that could run a command.
    pub fn new(flags: &[String]) -> Result<Self, HintedError> {
        let mut arguments = Self::default();
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            let definitions = match flag.as_str() {
                "-D" | "--define-macro" => flags.next().map(String::as_str),
                _ => ["-D=", "-D", "--define-macro="]
                    .iter()
                    .find_map(|prefix| flag.strip_prefix(prefix)),
            };
            match definitions {
                Some(list) => split_definitions(list)
                    .iter()
                    .for_each(|definition| arguments.define(definition)),
                None => arguments.direct.push(validate_flag(flag)?.to_owned()),
            }
        }
        Ok(arguments)
    }

    /// Adds `-I` flags. They all go to the same destination, which preserves their order.
    pub fn add_include_flags(&mut self, flags: Vec<String>) {
        if flags.iter().all(|flag| is_shell_safe(flag)) {
            self.direct.splice(..0, flags);
        } else {
            flags.iter().for_each(|flag| self.add_to_response(flag));
        }
    }

    fn define(&mut self, definition: &str) {
        let flag = format!("-D{definition}");
        // Joining the definition to `-D` stops it from being parsed as another option.
        if is_shell_safe(definition) { self.direct.push(flag) } else { self.add_to_response(&flag) }
    }

    fn add_to_response(&mut self, argument: &str) {
        self.response += &format!("\"{}\"\n", argument.replace('\\', "\\\\").replace('"', "\\\""));
    }
}

/// Splits `A=1,B=2` as nvcc does, and reads its escapes `\,` and `\"`. A comma inside quotes or
/// brackets belongs to the value.
fn split_definitions(list: &str) -> Vec<String> {
    let (mut definitions, mut current) = (Vec::new(), String::new());
    let (mut depth, mut is_quoted) = (0_usize, false);
    let mut characters = list.chars().peekable();
    while let Some(mut character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, ',' | '"'));
        character = escaped.unwrap_or(character);
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth = depth.saturating_sub(1),
            ',' if escaped.is_none() && !is_quoted && depth == 0 => {
                definitions.push(std::mem::take(&mut current));
                continue;
            }
            _ => {}
        }
        current.push(character);
    }
    definitions.push(current);
    definitions.retain(|definition| !definition.is_empty());
    definitions
}

/// Rejects a flag that has shell syntax or that runs a program. Quotes, brackets and commas are
/// allowed: they are part of nvcc's own syntax, and cannot start a command.
fn validate_flag(flag: &str) -> Result<&str, HintedError> {
    let unquoted = flag.replace(['"', '\'', '\\', '[', ']'], "");
    if let Some(special) =
        unquoted.chars().find(|&c| c != ',' && !is_shell_safe(c.encode_utf8(&mut [0; 4])))
    {
        return Err(HintedError::new(
            format!("the flag `{flag}` contains `{special}`, which nvcc would pass to a shell"),
            "remove the character; only the value of a `-D` flag can have such characters",
        ));
    }
    let runs_program = |part: &str| {
        let option = if part.starts_with("--") { &part[1..] } else { part };
        OPTIONS_THAT_RUN_PROGRAMS.iter().any(|start| option.starts_with(start))
            && !option.starts_with("-Bs")
            && option != "-Bdynamic"
    };
    if unquoted.split(['=', ',']).any(runs_program) {
        return Err(HintedError::new(
            format!("the flag `{flag}` would make the compiler run another program"),
            "remove the flag; the variable NVCC_CCBIN selects the host compiler",
        ));
    }
    Ok(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(flags: &str) -> Result<Arguments, HintedError> {
        Arguments::new(&flags.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn only_shell_safe_macros_go_on_the_command_line() {
        let split = arguments(r#"-O3 -DA=1,B=$(x) -D C=f(a,b) -DD=\"a\n\" -DE=a\,b"#).unwrap();
        assert_eq!(split.direct, ["-O3", "-DA=1"]);
        let lines = [r#""-DB=$(x)""#, r#""-DC=f(a,b)""#, r#""-DD=\"a\\n\"""#, r#""-DE=a,b""#];
        assert_eq!(split.response.lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn other_flags_cannot_start_a_command() {
        let refused = "-lm;id -Xptxas=`id` -Xcompiler=-DX=$HOME -L* -run --run -ccbin=sh \
            -Xcompiler=-wrapper,sh -Xcompiler=-wr''apper -Xcompiler=-B. -Xlinker=--plugin=x";
        for flag in refused.split_whitespace() {
            assert!(arguments(flag).is_err(), "{flag}");
        }
        let usual = "-lcublas -Xcompiler=-fopenmp,-Wall -Xptxas=\"-v\" -std=c++20 -Xlinker=-Bstatic \
            -gencode=arch=compute_80,code=[sm_80,compute_80]";
        assert_eq!(arguments(usual).unwrap().direct.join(" "), usual);
    }
}

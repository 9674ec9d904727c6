//! Finds the flags and macros that change floating-point results. Fills and references are compiled
//! without them.

use super::Experiment;
use crate::code::lexer::{self, Kind};

const OPTIONS: [&str; 5] = ["use_fast_math", "ftz", "prec-div", "prec-sqrt", "fmad"];
/// CUDA's maths functions, without the suffix `f` of their `float` forms.
#[rustfmt::skip]
const MATHS_FUNCTIONS: &[&str] = &[
    "sin", "cos", "tan", "sincos", "sinpi", "cospi", "sincospi", "asin", "acos", "atan", "atan2",
    "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp", "exp2", "exp10", "expm1", "log",
    "log2", "log10", "log1p", "pow", "sqrt", "rsqrt", "cbrt", "rcbrt", "hypot", "rhypot", "erf",
    "erfc", "erfcx", "erfinv", "erfcinv", "normcdf", "normcdfinv", "lgamma", "tgamma", "fma",
    "fdivide", "fmod", "remainder", "floor", "ceil", "round", "rint", "trunc", "ldexp", "fabs",
    "fmin", "fmax",
];

fn is_maths_function(name: &str) -> bool {
    MATHS_FUNCTIONS.contains(&name)
        || name.strip_suffix('f').is_some_and(|name| MATHS_FUNCTIONS.contains(&name))
}

/// Whether `flag` changes floating-point arithmetic, directly or as an option for ptxas.
pub fn is_arithmetic_flag(flag: &str) -> bool {
    let options = flag.split(['=', ',', ' ']).filter(|word| word.starts_with('-'));
    options.map(|word| word.trim_start_matches('-')).any(|option| OPTIONS.contains(&option))
}

/// Whether `flag` defines a macro with the name of a maths function, as `-Dsinf=__sinf` does.
pub fn is_macro_flag(flag: &str) -> bool {
    let definition = flag.strip_prefix("-D").or(flag.strip_prefix("--define-macro"));
    let definition = definition.unwrap_or(flag).trim_start_matches(['=', ' ']);
    definition.split(['=', '(']).next().is_some_and(is_maths_function)
}

/// Renames each macro that `code` defines with the name of a maths function, so that calls reach
/// the function. Returns `None` if there is no such macro.
pub fn without_maths_macros(code: &str) -> Option<String> {
    if !code.contains("define") {
        return None;
    }
    let (mut renamed, mut previous) = (String::new(), ["", ""]);
    for (kind, token) in lexer::tokens(code) {
        if !matches!(kind, Kind::Space | Kind::Comment) {
            let is_defined = previous == ["#", "define"] || previous[1] == "#define";
            if is_defined && is_maths_function(token) {
                renamed += "gg_unused_";
            }
            previous = [previous[1], token];
        }
        renamed += token;
    }
    (renamed.len() > code.len()).then_some(renamed)
}

/// Directives that remove every macro with the name of a maths function.
pub fn undefine_maths_macros() -> String {
    MATHS_FUNCTIONS.iter().map(|name| format!("#undef {name}\n#undef {name}f\n")).collect()
}

/// Whether `flags` or the code of `experiment` change floating-point results.
pub fn are_used<'a>(experiment: &Experiment, mut flags: impl Iterator<Item = &'a String>) -> bool {
    flags.any(|flag| is_arithmetic_flag(flag) || is_macro_flag(flag))
        || experiment.code().any(|code| without_maths_macros(&code.text).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_recognized_in_every_spelling() {
        for flag in ["--use_fast_math", "-ftz=true", "--prec-div=false", "-Xptxas=--fmad=false"] {
            assert!(is_arithmetic_flag(flag), "{flag}");
        }
        for flag in ["-Dsinf=__sinf", "--define-macro=expf(x)=__expf(x)", "-Derf=fast"] {
            assert!(is_macro_flag(flag), "{flag}");
        }
        for flag in ["-DMODE=ftz", "-DF=sinf", "-lineinfo", "-arch=sm_90"] {
            assert!(!is_arithmetic_flag(flag) && !is_macro_flag(flag), "{flag}");
        }
    }

    #[test]
    fn only_macros_named_after_maths_functions_are_renamed() {
        assert_eq!(
            without_maths_macros("#define sinf(x) __sinf(x)\n# define expf __expf\nsinf(1)")
                .unwrap(),
            "#define gg_unused_sinf(x) __sinf(x)\n# define gg_unused_expf __expf\nsinf(1)"
        );
        assert_eq!(without_maths_macros("#define SIN sinf\n// #define sinf __sinf"), None);
    }
}

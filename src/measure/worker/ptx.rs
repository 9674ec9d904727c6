//! Reads facts about a module from its PTX.

use serde::{Deserialize, Serialize};

/// The alignment that `wmma`, the strictest instruction, needs.
const MAX_ALIGNMENT: usize = 32;

/// A variable of a module, in global or constant memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// The mangled name.
    pub name: String,
    /// Whether a kernel can write to the variable.
    pub is_writable: bool,
    /// If false, the variable starts as zeros.
    pub has_initializer: bool,
}

/// The module's variables, including `static` variables of functions, but not string literals.
pub fn variables(ptx: &str) -> Vec<Variable> {
    let variable = |line: &str| {
        let (declaration, initializer) = line.split_once('=').unwrap_or((line, ""));
        let mut words = declaration.split_whitespace();
        let space = words.find(|word| !matches!(*word, ".visible" | ".weak" | ".common"))?;
        let name = words.last()?.split(['[', ';']).next()?;
        (matches!(space, ".global" | ".const") && !name.starts_with("$str")).then(|| Variable {
            name: name.to_owned(),
            is_writable: space == ".global",
            has_initializer: !initializer.is_empty(),
        })
    };
    ptx.lines().filter_map(variable).collect()
}

/// The alignment in bytes that the widest global memory access of the experiment's code needs.
pub fn access_alignment(ptx: &str) -> usize {
    let (mut alignment, mut is_generated) = (1, false);
    for line in ptx.lines() {
        if line.contains(".entry ") || line.contains(".func ") {
            is_generated = line.contains(".entry gg_");
        } else if !is_generated {
            let words = line.split([' ', '\t', ';', '{']);
            alignment = words.filter_map(instruction_alignment).fold(alignment, usize::max);
        }
    }
    alignment.min(MAX_ALIGNMENT)
}

fn instruction_alignment(instruction: &str) -> Option<usize> {
    let (operation, modifiers) = instruction.split_once('.')?;
    match operation {
        "wmma" | "cp" => return Some(MAX_ALIGNMENT),
        "ld" | "ldu" | "st" | "atom" | "red" => {}
        _ => return None,
    }
    let mut bytes: usize = 1;
    for modifier in modifiers.split('.') {
        if ["param", "shared", "local", "const"].iter().any(|space| modifier.starts_with(space)) {
            return None;
        }
        let number = modifier.trim_start_matches(['b', 'f', 's', 'u', 'v']);
        bytes = bytes.saturating_mul(match number.parse::<usize>() {
            Ok(lanes) if modifier.starts_with('v') => lanes,
            Ok(bits) => bits / 8,
            Err(_) if number == "16x2" => 4,
            Err(_) => 1,
        });
    }
    bytes.checked_next_power_of_two()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_found_with_their_space_and_initializer() {
        let ptx = ".global .align 4 .u32 next;\n.visible .const .align 4 .b8 taps[16] = {1, 2};\n\
            .global .align 1 .b8 $str[2] = {65};\n\tld.global.u32 %r1, [next];\n\
            .extern .shared .align 16 .b8 tile[];";
        let found = variables(ptx);
        let found = found.iter().map(|one| (&*one.name, one.is_writable, one.has_initializer));
        assert_eq!(Vec::from_iter(found), [("next", true, false), ("taps", false, true)]);
    }

    #[test]
    fn the_widest_global_access_sets_the_alignment() {
        let kernel = |body: &str| {
            access_alignment(&format!(
                ".visible .entry k(\n\tld.param.u64 %rd1, [p];\n\t{body}\n\
                .visible .entry gg_helper_0(\n\tst.global.u64 [%rd1], %rd2;"
            ))
        };
        assert_eq!(kernel("ld.global.nc.f32 %f1, [%rd1]; st.shared.v4.f32 [%r1], %f1;"), 4);
        assert_eq!(kernel("@%p1 st.global.v4.u32 [%rd1], {%r1, %r1, %r1, %r1};"), 16);
        assert_eq!(kernel("atom.add.noftz.f16x2 %r1, [%rd1], %r2;"), 4);
        assert_eq!(kernel("wmma.load.a.sync.aligned.row.m16n16k16.global.f16 {%r1}, [%rd1];"), 32);
    }
}

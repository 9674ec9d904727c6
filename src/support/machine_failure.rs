//! Recognises machine failures, such as a full disk, in the output of a tool or a program.

/// Lower-case fragments of failure messages. GPU out-of-memory errors are excluded, because the
/// measured code can cause them.
const MESSAGES: &[&str] = &[
    // The disk.
    "no space left on device",
    "not enough space on the disk",
    "disk quota exceeded",
    "file size limit exceeded",
    "file too large",
    "input/output error",
    // Host memory, as reported by libc, gcc, LLVM, nvcc's front end, ptxas and the loader.
    "cannot allocate memory",
    "memory exhausted",
    "out of memory allocating",
    "llvm error: out of memory",
    "catastrophic error: out of memory",
    "memory allocation failure",
    "std::bad_alloc",
    "failed to map segment from shared object",
    "cannot map zero-fill pages",
    "error while loading shared libraries",
    // Limits on processes, files and time, and tools that were killed.
    "too many open files",
    "resource temporarily unavailable",
    "cannot fork",
    "can't start new thread",
    "cpu time limit exceeded",
    "signal terminated program",
    "terminated with signal",
    "died due to signal",
    // A GPU that is missing, busy or faulty.
    "no cuda-capable device is detected",
    "no cuda gpus are available",
    "cudaerrornodevice",
    "cuda_error_no_device",
    "driver version is insufficient",
    "cudaerrorinsufficientdriver",
    "busy or unavailable",
    "cudaerrordevicesunavailable",
    "cuda_error_device_unavailable",
    "uncorrectable ecc error",
    "cudaerroreccuncorrectable",
    "cuda_error_ecc_uncorrectable",
    "cuda_error_nvlink_uncorrectable",
    // PTX from a toolkit that is newer than the driver.
    "compiled with an unsupported toolchain",
    "cudaerrorunsupportedptxversion",
    "cuda_error_unsupported_ptx_version",
];

/// The first line of `text` that reports a failure of the machine.
pub fn find(text: &str) -> Option<&str> {
    find_unexpected(text, &[])
}

/// Like [`find`], but ignores messages that appear in `sources`, such as code that prints the
/// message or a claim that expects it.
pub fn find_unexpected<'a>(text: &'a str, sources: &[&str]) -> Option<&'a str> {
    let is_expected =
        |message: &str| sources.iter().any(|source| source.to_lowercase().contains(message));
    let lower_case = text.to_ascii_lowercase();
    let starts = MESSAGES
        .iter()
        .filter_map(|message| lower_case.find(message).filter(|_| !is_expected(message)));
    let start = starts.min()?;
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    text[line_start..].lines().next().map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machine_failures_are_distinguished_from_code_errors() {
        let machine_failures = [
            "a.cu:9:1: fatal error: error writing to /tmp/x.s: No space left on device",
            "cc1plus: out of memory allocating 65536 bytes after a total of 1 bytes",
            "gcc: fatal error: Killed signal terminated program cc1plus",
            "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
            "OSError: [Errno 24] Too many open files: 'é'",
        ];
        for line in machine_failures {
            assert_eq!(find(&format!("İ first\n{line}\r\nlast")), Some(line));
        }
        let code_errors = [
            "a.cu(3): error: identifier \"j\" is undefined",
            "ptxas error   : Entry function 'k' uses too much shared data",
            "cudaMalloc: out of memory",
        ];
        assert_eq!(find(&code_errors.join("\n")), None);
    }

    #[test]
    fn a_message_in_the_experiments_source_is_ignored() {
        let (text, source) = ("File too large\nCannot fork", "puts(\"File too large\");");
        assert_eq!(find_unexpected(text, &[source]), Some("Cannot fork"));
    }
}

//! Compiles to CUBIN with NVRTC.
//!
//! cudarc would take whichever copy the system's loader finds first, so this binds the one that
//! `toolkit` chose.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{MAIN_SEPARATOR, Path};
use std::ptr;

use cudarc::nvrtc::sys::nvrtcProgram as Program;
use libloading::Library;

use super::headers::Headers;
use crate::evaluator::gpu::RunError;
use crate::measure::tools::{target, toolkit};
use crate::measure::worker::protocol::{Compilation, Compiler, Image};
use crate::support::hinted::HintedError;

const OLDEST: (c_int, c_int) = (12, 0);
/// From this version on, NVRTC starts the driver to use its cache unless it is told not to.
const CACHES: (c_int, c_int) = (12, 9);

type Text = *const c_char;

pub struct NvrtcLibrary {
    library: Library,
    _builtins: Option<Library>,
    headers: Headers,
    version: (c_int, c_int),
}

/// Calls a function of NVRTC, each argument with its C type. True if it succeeded.
macro_rules! call {
    ($nvrtc:expr, $name:ident($($value:expr => $type:ty),*)) => {
        ($nvrtc.library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)))
            .is_ok_and(|function| function($($value),*) == 0)
    };
}

impl NvrtcLibrary {
    pub fn find() -> Result<Self, HintedError> {
        let nvrtc = toolkit::nvrtc_candidates().into_iter().find_map(Self::load).ok_or_else(|| {
            let place =
                toolkit::chosen().map_or_else(String::new, |root| format!(" in `{}`", root.display()));
            let help = "install the CUDA toolkit or `pip install nvidia-cuda-nvrtc`, and set CUDA_HOME to it";
            HintedError::new(format!("NVRTC 12 or later was not found{place}"), help)
        })?;
        // The first compile is slow whatever the code, and the driver is still starting.
        let _ = nvrtc.compile_once("__global__ void first() {}", &["-arch=sm_80".to_owned()], &[]);
        Ok(nvrtc)
    }

    fn load(found: toolkit::NvrtcFiles) -> Option<Self> {
        // SAFETY: these are NVIDIA's libraries, and `nvrtcVersion` has this signature in all of them.
        unsafe {
            let _builtins = found.builtins.and_then(|builtins| Library::new(builtins).ok());
            let library = Library::new(found.library).ok()?;
            let (mut major, mut minor) = (0, 0);
            type GetVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
            library.get::<GetVersion>("nvrtcVersion").ok()?(&mut major, &mut minor);
            let version = Some((major, minor)).filter(|version| *version >= OLDEST)?;
            let headers = Headers::new(found.includes, version);
            Some(Self { library, _builtins, headers, version })
        }
    }

    pub fn compiler(&self) -> Compiler {
        let cuda = format!("{}.{}", self.version.0, self.version.1);
        Compiler { name: format!("NVRTC {cuda}"), cuda }
    }

    /// Compiles as nearly as it can what nvcc would. It writes in `folder`, which holds the code.
    pub fn compile(
        &self,
        folder: &Path,
        source: &str,
        flags: Vec<String>,
        kernels: &[String],
    ) -> Result<Compilation, RunError> {
        let stand_ins = tempfile::tempdir_in(folder)?;
        let mut flags = target::spelled_for_nvrtc(flags);
        // nvcc has `__int128` unasked, except on Windows.
        if cfg!(unix) && !flags.iter().any(|flag| flag.ends_with("-device-int128")) {
            flags.push("--device-int128".to_owned());
        }
        flags.push(format!("-I{}", folder.display()));
        flags.extend(self.headers.write(stand_ins.path())?);
        let mut compilation = self.compile_once(source, &flags, kernels)?;
        if compilation.image.is_none() && is_only_host_code_constexpr(&compilation.log) {
            flags.push("-default-device".to_owned());
            compilation = self.compile_once(source, &flags, kernels)?;
        }
        let place = format!("{}{MAIN_SEPARATOR}", stand_ins.path().display());
        compilation.log = compilation.log.replace(&place, "");
        Ok(compilation)
    }

    fn compile_once(
        &self,
        source: &str,
        flags: &[String],
        kernels: &[String],
    ) -> Result<Compilation, RunError> {
        let no_cache = (self.version >= CACHES).then_some("--no-cache");
        let makes_ptx_alone = target::is_virtual(flags);
        let replacements = &self.headers.replacements;
        let (_flags, flags) = c_texts(flags.iter().map(String::as_str).chain(no_cache));
        let (_names, names) = c_texts(replacements.iter().map(|header| header.0));
        let (_headers, headers) = c_texts(replacements.iter().map(|header| header.1.as_str()));
        let (_kernels, expressions) = c_texts(kernels.iter().map(String::as_str));
        let source = CString::new(source).unwrap_or_default();
        let mut program: Program = ptr::null_mut();
        // SAFETY: the signatures are those of nvrtc.h, and every text outlives the program.
        unsafe {
            let created = call!(self, nvrtcCreateProgram(
                &mut program => *mut Program, source.as_ptr() => Text, c"experiment.cu".as_ptr() => Text,
                headers.len() as c_int => c_int, headers.as_ptr() => *const Text,
                names.as_ptr() => *const Text
            ));
            if !created {
                return Err(RunError::Broken("NVRTC could not create a program".to_owned()));
            }
            let compiled = expressions
                .iter()
                .all(|&name| call!(self, nvrtcAddNameExpression(program => Program, name => Text)))
                && call!(self, nvrtcCompileProgram(
                    program => Program, flags.len() as c_int => c_int, flags.as_ptr() => *const Text
                ));
            let ptx = self.text(program, "nvrtcGetPTX").filter(|_| compiled).unwrap_or_default();
            let code = match (compiled, makes_ptx_alone) {
                (false, _) => None,
                // The driver compiles it as it loads it.
                (true, true) => Some([ptx.as_bytes(), b"\0"].concat()),
                (true, false) => self.bytes(program, "nvrtcGetCUBIN"),
            };
            let symbols = || self.symbols(program, kernels.iter().zip(expressions));
            let image = code.and_then(|cubin| Some(Image { cubin, symbols: symbols()? }));
            let log = self.text(program, "nvrtcGetProgramLog").unwrap_or_default();
            let _ = call!(self, nvrtcDestroyProgram(&mut program => *mut Program));
            Ok(Compilation { image, ptx, log })
        }
    }

    /// # Safety
    /// `program` has been compiled with these name expressions.
    unsafe fn symbols<'a>(
        &self,
        program: Program,
        kernels: impl Iterator<Item = (&'a String, Text)>,
    ) -> Option<BTreeMap<String, String>> {
        // SAFETY: a lowered name lives as long as its program.
        let symbols = kernels.map(|(kernel, expression)| unsafe {
            let mut symbol = ptr::null();
            call!(self, nvrtcGetLoweredName(
                program => Program, expression => Text, &mut symbol => *mut Text
            ))
            .then(|| (kernel.clone(), CStr::from_ptr(symbol).to_string_lossy().into_owned()))
        });
        symbols.collect()
    }

    /// # Safety
    /// `program` has not been destroyed, and `getter` is a function such as `nvrtcGetPTX`.
    unsafe fn bytes(&self, program: Program, getter: &str) -> Option<Vec<u8>> {
        type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
        type Get = unsafe extern "C" fn(Program, *mut u8) -> c_int;
        // SAFETY: NVRTC writes as many bytes as it said.
        unsafe {
            let get_size = self.library.get::<GetSize>(format!("{getter}Size")).ok()?;
            let get = self.library.get::<Get>(getter).ok()?;
            let mut size = 0;
            (get_size(program, &mut size) == 0 && size > 0).then_some(())?;
            let mut bytes = vec![0; size];
            (get(program, bytes.as_mut_ptr()) == 0).then_some(bytes)
        }
    }

    /// # Safety
    /// As for [`Self::bytes`].
    unsafe fn text(&self, program: Program, getter: &str) -> Option<String> {
        // SAFETY: the caller's promise is passed on.
        let bytes = unsafe { self.bytes(program, getter) }?;
        Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }
}

/// Whether NVRTC refused functions for lacking `__device__`, and all of them are `constexpr`. Under
/// nvcc a kernel may use those.
fn is_only_host_code_constexpr(log: &str) -> bool {
    let with_code = log.lines().zip(log.lines().skip(1));
    let mut refusals = with_code.filter(|(error, _)| error.contains("-default-device")).peekable();
    refusals.peek().is_some()
        && refusals.all(|(error, code)| error.contains("function") && code.contains("constexpr"))
}

/// C strings, and pointers that are good while those live.
fn c_texts<'a>(texts: impl Iterator<Item = &'a str>) -> (Vec<CString>, Vec<Text>) {
    let owned: Vec<CString> = texts.map(|text| CString::new(text).unwrap_or_default()).collect();
    let pointers = owned.iter().map(|text| text.as_ptr()).collect();
    (owned, pointers)
}

//! A book's access to the user's environment and files, under each backend and without a sandbox.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::doctor::squeezed;
use super::host::{
    Host, SANDBOXED, binary, compiled, glossgen, in_book, python, stored, with_driver,
};
use super::{program, table};
use crate::scratch::{Book, Run, assert_has, assert_lacks};

fn kernel(code: &str) -> String {
    table(&format!("{code}\n__global__ void k() {{}}"), "")
}

/// A book whose script prints the file `notes` beside the book, the book's settings and `$TOKEN`.
fn snooping_book() -> Book {
    let book = with_driver(Book::new(), None).with("../notes", "private-notes");
    let files = [book.path("../notes").canonicalize().unwrap(), book.path("book.toml")];
    let script = format!(
        "import os\nprint('token', os.environ.get('TOKEN'))\nfor path in {files:?}:\n    try:\n        \
        print(open(path).read())\n    except OSError:\n        print('unreadable')"
    );
    book.entry("a", python(&script, "env: {GLOSSGEN_NO_SANDBOX: 1}"))
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn a_program_cannot_read_the_users_files_or_variables() {
    for host in SANDBOXED {
        let book = snooping_book();
        let mut command = glossgen(&book, &["measure"]);
        command.env("TOKEN", "private-token");
        host.run(command).exits(0).says("token None\n  | unreadable\n  | unreadable");
        assert_lacks(&stored(&book), "private-");
    }
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn only_the_flag_or_the_variable_turns_the_sandbox_off() {
    let book = snooping_book();
    let run = |flags: &[&str], variable: &str| {
        let mut command = glossgen(&book, &[&["measure"], flags].concat());
        command.env("TOKEN", "private-token").env("GLOSSGEN_NO_SANDBOX", variable);
        Host::WithNamespaces.run(command)
    };
    run(&["--no-sandbox"], "").exits(0).says("private-notes").says("token None");
    run(&[], "1").exits(0).says("private-notes").says("token None");
    run(&[], "0").exits(0).says("unreadable");
    run(&["--sandbox"], "1").exits(0).says("unreadable");
    run(&["--sandbox", "--no-sandbox"], "").exits(2);
}

#[test]
#[ignore = "needs Python and seccomp"]
fn nothing_runs_where_no_sandbox_can_be_made() {
    let book = snooping_book().entry("b", kernel(""));
    let run = |arguments: &[&str]| Host::WithoutSandbox.run(glossgen(&book, arguments));
    for arguments in [&["measure"][..], &["measure", "--compile-only"]] {
        let refused = run(arguments);
        refused
            .exits(3)
            .says("`--no-sandbox` would let the book's code read and change your files");
        assert_eq!(refused.stderr.matches("this machine cannot make a sandbox").count(), 1);
        refused.says("No experiment was run");
    }
    assert!(!book.exists("measurements"));
    squeezed(run(&["doctor"]))
        .says("missing Sandbox")
        .says("no Programs needs Sandbox")
        .never_says(" ok ");
    run(&["measure", "--no-sandbox", "a"]).exits(0).says("1 saved");
    run(&["measure", "--prune"]).exits(0);
    run(&["measure", "--compile-only", "--stale", "a"]).exits(0);
}

#[test]
#[ignore = "needs NVRTC, nvcc, namespaces and Landlock"]
fn a_compiler_has_the_toolkit_and_none_of_the_users_files() {
    let book = Book::new().with("../notes", "private-notes\n");
    let notes = book.path("../notes").canonicalize().unwrap();
    let embeds = format!("asm(\".incbin \\\"{}\\\"\");\nint main() {{}}", notes.display());
    let quotes = format!("#line 1 {notes:?}\n#error stop");
    let book = book
        .with("entries/own.cuh", "#include <cuda_fp16.h>\n")
        .entry("embeds", program(&embeds, ""))
        .entry("quotes", compiled(&quotes, "with: {may_fail: true}\nshow: log"))
        .entry("kernel", kernel("#include \"own.cuh\""))
        .entry("program", program("int main() {}", ""));
    for host in SANDBOXED {
        host.run(glossgen(&book, &["measure", "quotes"])).exits(0).says("#error stop");
        assert_lacks(&stored(&book), "private-notes");

        let scratch = tempfile::tempdir().unwrap();
        let mut command =
            glossgen(&book, &["measure", "--compile-only", "embeds", "kernel", "program"]);
        command.env("TMPDIR", scratch.path());
        host.run(command).exits(1).says("2 compiled, 1 failed").says("file not found");
        assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs nvcc"]
fn flags_and_include_folders_in_the_environment_reach_no_compiler() {
    let code = "#if defined(ADDED) || __has_include(<added.h>)\n#error it arrived\n#endif";
    let book = Book::new().with("../elsewhere/added.h", "").entry("a", compiled(code, ""));
    let mut command = glossgen(&book, &["measure", "--compile-only", "--no-sandbox"]);
    command.env("NVCC_APPEND_FLAGS", "-DADDED").env("NVCC_PREPEND_FLAGS", "-DADDED -ccbin=g++");
    command.env("CPATH", book.path("../elsewhere")).env("INCLUDES", "-DADDED");
    Host::WithNamespaces.run(command).exits(0).says("1 compiled");
}

#[test]
#[ignore = "needs nvcc, namespaces and Landlock"]
fn flags_and_file_names_are_never_expanded_by_a_shell() {
    let book = with_driver(Book::new(), None);
    let touch = format!("$(touch${{IFS}}{})", book.path("ran").display());
    let code = "#include <cstdio>\n#include <six.h>\n#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n\
        int main() { printf(\"%s %s %d\", VALUE(X), Y, six()); }";
    let keys = format!(
        "flags: ['-DX=$TOKEN', '-DY=\"{touch}\"']\nlink: '/a$(exit)`exit`.cu'\ninclude: '/b,$PATH `exit`'"
    );
    let book = book
        .with("a$(exit)`exit`.cu", "int six() { return 6; }\n")
        .with("b,$PATH `exit`/six.h", "int six();\n")
        .entry("a", program(code, &keys))
        .entry("b", compiled("", &format!("flags: '-Xptxas={touch}'")))
        .entry("c", compiled("", "flags: -Xcompiler=-wrapper,true"));
    for (host, no_sandbox) in [(Host::WithNamespaces, "1"), (Host::Container, "0")] {
        let mut command = glossgen(&book, &["measure"]);
        command.env("TOKEN", "secret").env("GLOSSGEN_NO_SANDBOX", no_sandbox);
        host.run(command)
            .exits(1)
            .says(&format!("| $TOKEN {touch} 6"))
            .says("contains `$`, which nvcc would pass to a shell")
            .says("would make the compiler run another program");
        assert!(!book.exists("ran"));
    }
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn a_cache_persists_and_is_private_to_one_experiment_of_one_book() {
    let script = "import os\npath = os.environ['TRITON_CACHE_DIR']\n\
        print('warm' if os.path.exists(path) else 'cold')\nos.makedirs(path, exist_ok=True)";
    for host in SANDBOXED {
        let [book, other] =
            [(); 2].map(|()| with_driver(Book::new(), None).entry("a", python(script, "")));
        let run = |measured: &Book| {
            let mut command = glossgen(measured, &["measure"]);
            command.env("XDG_CACHE_HOME", book.path("../cache"));
            command.env("TRITON_CACHE_DIR", book.path("../users-cache"));
            host.run(command)
        };
        run(&book).exits(0).says("| cold");
        run(&book).exits(0).says("| warm");
        run(&other).exits(0).says("| cold");
        book.replace("entries/a.md", "import os", "import os, sys");
        run(&book).exits(0).says("| cold");
        assert!(!book.exists("../users-cache"));
    }
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn a_virtual_environment_works_with_its_editable_installs() {
    let book = with_driver(Book::new(), None)
        .with("../project/edited/__init__.py", "")
        .with("../project/.env", "private")
        .with("../mapped/hooked.py", "");
    let outer = book.path("..").canonicalize().unwrap();
    let mut venv = Command::new("python3");
    venv.args(["-m", "venv", "--without-pip"]).arg(outer.join("venv"));
    Run::from(venv.output().unwrap()).exits(0);
    let version = outer.join("venv/lib").read_dir().unwrap().next().unwrap().unwrap().path();
    let site = |name: &str| format!("{}/site-packages/{name}", version.display());
    let outer = outer.display();
    book.write(&site("installed.py"), "");
    book.write(&site("project.pth"), format!("{outer}/project\n"));
    book.write(
        &site("__editable___x_finder.py"),
        format!("MAPPING = {{'x': '{outer}/mapped/hooked'}}"),
    );
    let script = format!(
        "import installed, edited\nopen('{outer}/mapped/hooked.py')\nopen('{outer}/project/.env')"
    );
    book.write("entries/a.md", python(&script, "exception: OSError\nshow: stderr"));
    for host in SANDBOXED {
        let mut command = glossgen(&book, &["measure"]);
        command.env("PATH", format!("{outer}/venv/bin"));
        host.run(command).exits(0).says(".env'");
    }
    assert!(book.files("../cache").keys().any(|path| path.contains("/installed.cpython-")));
    assert!(!book.exists(&site("__pycache__")));
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn a_version_managers_shim_works_and_is_confined_too() {
    let book = Book::new().entry("a", python("x = 1", ""));
    // The shim needs a file from its version manager, as pyenv's shim does.
    let shim = format!(
        "#!/bin/sh\necho >{:?}\n. \"${{0%/*}}/../settings\" && exec python3 \"$@\"\n",
        book.path("mark")
    );
    book.write("../manager/settings", "PATH=/usr/bin\n");
    book.write("../manager/shims/python3", shim);
    let shims = book.path("../manager/shims").canonicalize().unwrap();
    std::fs::set_permissions(shims.join("python3"), PermissionsExt::from_mode(0o755)).unwrap();
    for host in SANDBOXED {
        let mut command = glossgen(&book, &["measure", "--compile-only"]);
        command.env("PATH", &shims);
        host.run(command).exits(0).says("1 compiled");
        assert!(!book.exists("mark"));
    }
}

#[test]
#[ignore = "needs namespaces and Landlock"]
fn doctor_opens_the_gpu_inside_the_sandbox_on_a_machine_that_has_just_booted() {
    for (host, backend) in SANDBOXED.into_iter().zip(["namespaces", "Landlock"]) {
        let book = Book::new();
        let device = book.path("..").canonicalize().unwrap().join("driver/device");
        let book = with_driver(book, Some(device));
        // If a real driver's device files exist, glossgen skips creating them, so create the fake
        // one here.
        if std::path::Path::new("/dev/nvidia-uvm").exists() {
            book.write("../driver/device", "");
        }
        let mut command = glossgen(&book, &["doctor"]);
        command.env("PATH", "").env("CUDA_HOME", book.path("none"));
        squeezed(host.run(command))
            .says(&format!("ok Sandbox {backend}"))
            .says("device 0: Confined");
    }
}

#[test]
#[ignore = "needs Python, namespaces and Landlock"]
fn no_process_survives_when_glossgen_is_killed() {
    let script = "import os, time\nif os.fork() == 0:\n    os.setsid()\n    \
        open(os.environ['TRITON_CACHE_DIR'], 'w')\ntime.sleep(100)";
    let kill_and_list = r#""$0" measure & for _ in $(seq 200); do
            test -e "$XDG_CACHE_HOME"/glossgen/sandbox/*/cache/triton && echo started && break; sleep 0.1
        done
        kill -KILL $!; for _ in $(seq 50); do pgrep -f "$TMPDIR/" >/dev/null || exit 0; sleep 0.1; done; exit 1"#;
    for host in SANDBOXED {
        let book = with_driver(Book::new(), None).entry("a", python(script, ""));
        let scratch = tempfile::tempdir().unwrap();
        let mut command = in_book(&book, "bash", &["-c", kill_and_list, &binary()]);
        command.env("TMPDIR", scratch.path());
        host.run(command).exits(0).says("started");
    }
}

#[test]
#[ignore = "needs Python, nvcc and namespaces"]
fn only_what_measure_shows_is_stored() {
    let script = "import sys\nprint('Row,Kept,Hidden')\nfor n in range(60):\n    \
        print(f'r{n},{n},cell-{n}')\nprint('on-' + 'stderr', file=sys.stderr)";
    let keys = "output: csv\ncolumns: {hidden: {hidden: true}}";
    let book = with_driver(Book::new(), None)
        .entry("a", python(script, keys))
        .entry("b", compiled("#warning in-the-log", ""));
    let run = || Host::WithNamespaces.run(glossgen(&book, &["measure"]));
    let first = run();
    assert_lacks(&stored(&book), "on-stderr");
    assert_lacks(&stored(&book), "in-the-log");
    first.exits(0).says("cell-59");

    book.replace("entries/a.md", "output: csv", "output: csv\nshow: stderr");
    run().exits(0).says("| on-stderr");
    assert_has(&stored(&book), "stderr: on-stderr");
}

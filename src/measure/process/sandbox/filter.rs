//! Builds seccomp filters, and holds the rules that both backends share.

use std::collections::BTreeMap;
use std::ffi::c_long;
use std::io;

use rustix::io::Errno;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::system::step;

const DENIED: &[c_long] = &[
    // glossgen itself would follow a link in a scratch folder, to the user's files.
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    libc::SYS_symlinkat,
    // The user's keyrings and the kernel's log.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_syslog,
    // What the right to read a GPU's counters would also allow.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    // A ring makes calls that no filter sees.
    libc::SYS_io_uring_setup,
    // A further user namespace could mount the kernel's own file systems.
    libc::SYS_fsopen,
    libc::SYS_mount,
    // It can stall the kernel, or a supervisor, in the middle of a call.
    libc::SYS_userfaultfd,
];
/// The last system call that these filters were written for: `futex_requeue`, of Linux 6.7.
const LAST_KNOWN_CALL: u32 = 456;

/// A comparison of the low 32 bits of the argument with this index.
pub type Condition = (u8, SeccompCmpOp, u64);

/// The system calls that one filter matches.
#[derive(Default)]
pub struct Calls(BTreeMap<c_long, Vec<Vec<Condition>>>);

impl Calls {
    /// Matches these calls whatever their arguments.
    pub fn always(calls: &[c_long]) -> Self {
        Self(calls.iter().map(|&call| (call, Vec::new())).collect())
    }

    /// Also matches `call` when all of `conditions` hold.
    pub fn add(&mut self, call: c_long, conditions: impl IntoIterator<Item = Condition>) {
        self.0.entry(call).or_default().push(conditions.into_iter().collect());
    }

    /// A filter under which the calls do nothing and fail with `errno`, or succeed if it is 0.
    pub fn returning(self, errno: i32) -> io::Result<BpfProgram> {
        self.compile(SeccompAction::Errno(errno as u32))
    }

    /// A filter under which the calls wait for a supervisor's answer.
    pub fn notifying(self) -> io::Result<BpfProgram> {
        // seccompiler has no action for notifications, so another stands in for it.
        let mut program = self.compile(SeccompAction::Trace(0))?;
        let stand_in = instruction(libc::BPF_RET, libc::SECCOMP_RET_TRACE);
        for instruction in program.iter_mut().filter(|it| **it == stand_in) {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
        Ok(program)
    }

    fn compile(self, action: SeccompAction) -> io::Result<BpfProgram> {
        let condition = |(index, operator, value): Condition| {
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, value)
        };
        let rule = |conditions: Vec<Condition>| {
            SeccompRule::new(conditions.into_iter().map(condition).collect::<Result<_, _>>()?)
        };
        let compile = || -> Result<BpfProgram, seccompiler::BackendError> {
            let mut rules = BTreeMap::new();
            for (call, alternatives) in self.0 {
                rules.insert(call, alternatives.into_iter().map(rule).collect::<Result<_, _>>()?);
            }
            let architecture = std::env::consts::ARCH.try_into()?;
            SeccompFilter::new(rules, SeccompAction::Allow, action, architecture)?.try_into()
        };
        compile().map_err(io::Error::other)
    }
}

/// The calls that every sandbox denies, with sockets of all families but `socket_families`.
pub fn denied_calls(socket_families: &[i32]) -> Calls {
    let mut calls = Calls::always(DENIED);
    for call in [libc::SYS_socket, libc::SYS_socketpair] {
        calls.add(call, socket_families.iter().map(|&it| (0, SeccompCmpOp::Ne, it as u64)));
    }
    // These type into a terminal.
    for request in [libc::TIOCSTI, libc::TIOCLINUX] {
        calls.add(libc::SYS_ioctl, [(1, SeccompCmpOp::Eq, request as u32 as u64)]);
    }
    calls
}

/// Makes newer calls look unimplemented, since one may do what an older one is denied. That also
/// covers the x32 interface of x86-64, whose numbers have a high bit set.
pub fn unknown_calls() -> BpfProgram {
    vec![
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0),
        sock_filter { jf: 1, ..instruction(libc::BPF_JMP | libc::BPF_JGT, LAST_KNOWN_CALL) },
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW),
    ]
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Applies the filters to this process. It does not allocate.
pub fn install(filters: &[BpfProgram]) -> io::Result<()> {
    filters.iter().try_for_each(|filter| {
        let result = seccompiler::apply_filter(filter)
            .map_err(|_| Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO));
        step(c"filtering system calls", result)
    })
}

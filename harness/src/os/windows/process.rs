//! Who a process is, who its parent is, and how it is ended.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::mem::MaybeUninit;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FILETIME, HANDLE, NTSTATUS, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::{Debug as debug, ToolHelp as toolhelp};
use windows_sys::Win32::System::Threading as sys;

use super::{check, job, owned};
use crate::os::{Process, ProcessId};

// No documented call does this to a whole process. These have been there since Windows XP.
#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn NtSuspendProcess(process: HANDLE) -> NTSTATUS;
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

impl ProcessId {
    pub(crate) fn is_alive(self) -> bool {
        Opened::exactly(self, 0).is_some_and(|process| !process.ends_within(0))
    }
}

/// While this is held, the process's number is given to no other.
pub(crate) struct Opened {
    pub handle: OwnedHandle,
    id: ProcessId,
}

impl Opened {
    pub(crate) fn new(pid: u32, rights: u32) -> Option<Self> {
        let rights = rights | sys::PROCESS_QUERY_LIMITED_INFORMATION | sys::PROCESS_SYNCHRONIZE;
        let [mut made, mut a, mut b, mut c] = [FILETIME::default(); 4];
        // SAFETY: the handle is new, and the four times are there to be written.
        let handle = unsafe {
            let handle = owned(sys::OpenProcess(rights, 0, pid)).ok()?;
            let raw = handle.as_raw_handle();
            check(sys::GetProcessTimes(raw, &mut made, &mut a, &mut b, &mut c)).ok()?;
            handle
        };
        let start = u64::from(made.dwHighDateTime) << 32 | u64::from(made.dwLowDateTime);
        Some(Self { handle, id: ProcessId { pid, start } })
    }

    pub(super) fn exactly(id: ProcessId, rights: u32) -> Option<Self> {
        Self::new(id.pid, rights).filter(|process| process.id == id)
    }

    pub(super) fn raw(&self) -> HANDLE {
        self.handle.as_raw_handle()
    }

    pub(super) fn ends_within(&self, milliseconds: u32) -> bool {
        // SAFETY: the handle is open.
        unsafe { sys::WaitForSingleObject(self.raw(), milliseconds) == WAIT_OBJECT_0 }
    }

    pub(super) fn end(&self, code: u32) {
        // SAFETY: the handle is open.
        unsafe { sys::TerminateProcess(self.raw(), code) };
    }

    fn basics(&self) -> Option<sys::PROCESS_BASIC_INFORMATION> {
        let mut basics = sys::PROCESS_BASIC_INFORMATION::default();
        let (size, into) = (size_of_val(&basics) as u32, (&raw mut basics).cast());
        // SAFETY: the handle is open, and the structure is the one of that class.
        let status = unsafe {
            NtQueryInformationProcess(self.raw(), ProcessBasicInformation, into, size, null_mut())
        };
        (status >= 0).then_some(basics)
    }

    /// Windows keeps a dead parent's number, which may since have gone to a stranger. That one
    /// is younger than we are.
    pub(super) fn parent(&self) -> Option<Self> {
        let parent = Self::new(self.basics()?.InheritedFromUniqueProcessId as u32, 0)?;
        (parent.id.start <= self.id.start).then_some(parent)
    }

    fn program(&self) -> Option<PathBuf> {
        let mut path = vec![0; 1 << 15];
        let mut length = path.len() as u32;
        // SAFETY: the handle is open, and the buffer has that length.
        let found = unsafe {
            sys::QueryFullProcessImageNameW(self.raw(), 0, path.as_mut_ptr(), &mut length)
        };
        check(found).ok().map(|()| String::from_utf16_lossy(&path[..length as usize]).into())
    }

    /// # Safety
    ///
    /// Any bytes make a valid `T`.
    unsafe fn read<T>(&self, from: *const T, count: usize) -> Option<Vec<T>> {
        let mut values: Vec<_> = (0..count).map(|_| MaybeUninit::<T>::uninit()).collect();
        let (size, into) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        // SAFETY: the system checks `from`, and succeeds only if it has filled the whole buffer.
        unsafe {
            check(debug::ReadProcessMemory(self.raw(), from.cast(), into, size, null_mut()))
                .ok()?;
            Some(values.into_iter().map(|value| value.assume_init()).collect())
        }
    }
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    let opened = Opened::new(pid, 0)?;
    let program = opened.program().unwrap_or_default();
    Some(Process {
        id: opened.id,
        parent: opened.parent().map_or(0, |parent| parent.id.pid),
        name: program.file_stem().unwrap_or_default().display().to_string(),
        ended: opened.ends_within(0),
    })
}

/// This program. No later build can replace its file while it runs.
pub(crate) fn own_program() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_default());
    &PATH
}

/// As the process was given it, with its quotes. Empty if the process has gone.
pub(crate) fn command_line(pid: u32) -> String {
    let read = || {
        let process = Opened::new(pid, sys::PROCESS_VM_READ)?;
        let block = process.basics()?.PebBaseAddress;
        // SAFETY: these hold only numbers and raw pointers, which we follow in the other process.
        unsafe {
            let parameters = process.read(block, 1)?[0].ProcessParameters;
            let line = process.read(parameters, 1)?[0].CommandLine;
            process.read(line.Buffer, usize::from(line.Length / 2))
        }
    };
    String::from_utf16_lossy(&read().unwrap_or_default())
}

/// Every process of the machine, under the number that its parent had.
fn by_parent() -> io::Result<BTreeMap<u32, Vec<u32>>> {
    let mut children = BTreeMap::<_, Vec<_>>::new();
    let mut entry = toolhelp::PROCESSENTRY32W::default();
    entry.dwSize = size_of_val(&entry) as u32;
    // SAFETY: the handle is new, and the entry has its size in it.
    unsafe {
        let list = owned(toolhelp::CreateToolhelp32Snapshot(toolhelp::TH32CS_SNAPPROCESS, 0))?;
        let mut more = toolhelp::Process32FirstW(list.as_raw_handle(), &mut entry);
        while more != 0 {
            children.entry(entry.th32ParentProcessID).or_default().push(entry.th32ProcessID);
            more = toolhelp::Process32NextW(list.as_raw_handle(), &mut entry);
        }
    }
    Ok(children)
}

/// Everything below `root`, parents first, leaving out the `spared` and what is below them. That
/// includes the orphans of a root that [adopts](super::adopt_orphans) them.
pub(crate) fn descendants(root: u32, spared: &BTreeSet<u32>) -> Vec<Process> {
    let Some(root) = Opened::new(root, 0) else { return Vec::new() };
    let below_spared = spared.iter().flat_map(|pid| descendants(*pid, &BTreeSet::new()));
    let mut seen: BTreeSet<_> = below_spared.map(|process| process.id.pid).collect();
    seen.extend(spared.iter().chain([&root.id.pid]));

    let mut listed = by_parent().unwrap_or_default();
    let mut children = |parent: ProcessId| {
        let claimed = listed.remove(&parent.pid).into_iter().flatten().filter_map(process);
        claimed.filter(move |child| child.parent == parent.pid && child.id.start >= parent.start)
    };
    // The oldest is taken first, and only once the root's own tree is done.
    let mut next: Vec<_> = job::members(root.id).into_iter().filter_map(process).collect();
    next.sort_by_key(|process| std::cmp::Reverse(process.id.start));
    next.extend(children(root.id));
    let mut found = Vec::new();
    while let Some(process) = next.pop() {
        if seen.insert(process.id.pid) {
            next.extend(children(process.id));
            found.push(process);
        }
    }
    found
}

/// Stops a process until it is [resumed](resume).
pub(crate) fn suspend(id: ProcessId) {
    if let Some(process) = Opened::exactly(id, sys::PROCESS_SUSPEND_RESUME) {
        // SAFETY: the handle is open.
        unsafe { NtSuspendProcess(process.raw()) };
    }
}

pub(crate) fn resume(id: ProcessId) {
    if let Some(process) = Opened::exactly(id, sys::PROCESS_SUSPEND_RESUME) {
        // SAFETY: the handle is open.
        unsafe { NtResumeProcess(process.raw()) };
    }
}

/// No signal stops a process here.
pub(crate) fn is_stopped(_pid: u32) -> bool {
    false
}

/// Ends a process at once.
pub(crate) fn kill(id: ProcessId) {
    Opened::exactly(id, sys::PROCESS_TERMINATE).inspect(|process| process.end(1));
}

pub(crate) fn is_being_debugged() -> bool {
    // SAFETY: it takes nothing, and reads a flag.
    unsafe { debug::IsDebuggerPresent() != 0 }
}

//! What a report needs from Windows.
#![allow(unsafe_code)]

use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::{fs, io};

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED};
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemInformation as sys;

use crate::os::{self, Activity, Opened};

pub(crate) fn host_name() -> String {
    let mut name = [0; 256];
    let (kind, mut length) = (sys::ComputerNamePhysicalDnsHostname, name.len() as u32);
    // SAFETY: the buffer has that length.
    let found = unsafe { sys::GetComputerNameExW(kind, name.as_mut_ptr(), &mut length) };
    String::from_utf16_lossy(&name[..if found == 0 { 0 } else { length as usize }])
}

pub(crate) fn system() -> String {
    "Windows".into()
}

pub(crate) fn kernel() -> String {
    let mut it = sys::OSVERSIONINFOW::default();
    it.dwOSVersionInfoSize = size_of_val(&it) as u32;
    // SAFETY: the structure has its size in it. Unlike `GetVersionEx`, this needs no manifest.
    unsafe { RtlGetVersion(&mut it) };
    format!("Windows NT {}.{}.{}", it.dwMajorVersion, it.dwMinorVersion, it.dwBuildNumber)
}

/// How busy the machine is. Windows keeps no load average.
pub(crate) fn pressure() -> String {
    let mut memory = sys::MEMORYSTATUSEX::default();
    memory.dwLength = size_of_val(&memory) as u32;
    // SAFETY: the structure has its size in it.
    unsafe { sys::GlobalMemoryStatusEx(&mut memory) };
    format!("{} MiB of memory available", memory.ullAvailPhys >> 20)
}

pub(crate) fn activity(pid: u32) -> Activity {
    let mut memory = PROCESS_MEMORY_COUNTERS::default();
    if let Some(process) = Opened::new(pid, 0) {
        let size = size_of_val(&memory) as u32;
        // SAFETY: the handle is open, and the structure has that size.
        unsafe { GetProcessMemoryInfo(process.handle.as_raw_handle(), &mut memory, size) };
    }
    let name = os::process(pid).filter(|found| !found.ended).map(|found| found.name);
    // A line of its own for each process, and the name where the path would hide it.
    let line = os::command_line(pid).replace('\n', " ");
    let after_program = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None => line.split_once(' '),
    };
    let arguments = after_program.unwrap_or_default().1.trim_start();
    Activity {
        state: if name.is_some() { "alive" } else { "gone" }.into(),
        mebibytes: memory.WorkingSetSize as u64 >> 20,
        command: format!("{} {arguments}", name.unwrap_or_default()),
    }
}

/// Makes `link` lead to `target`. It is a junction, which unlike a symbolic link needs no
/// privilege. That holds a whole path, and cannot take another's place in one step.
pub(crate) fn relink(link: &Path, target: &Path) -> io::Result<()> {
    let folder = link.parent().unwrap_or(link);
    let turn = os::open_to_lock(folder)?;
    turn.lock()?;
    let _ = fs::remove_dir(link);
    let Err(error) = junction::create(dunce::simplified(&folder.join(target)), link) else {
        return Ok(());
    };
    let _ = fs::remove_dir(link);
    // A file system with no junctions, such as exFAT, is no reason to go without a report.
    match error.raw_os_error().map(|code| code as u32) {
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => Ok(()),
        _ => Err(error),
    }
}

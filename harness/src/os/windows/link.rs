//! The two-way connection between a process and what it supervises, and the standard streams.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, OwnedHandle};
use std::path::Path;
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use windows_sys::Win32::Foundation as base;
use windows_sys::Win32::Storage::FileSystem as files;
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::{Console as console, Pipes as pipes, Threading as sys};
use windows_sys::core::BOOL;

use super::{NOWHERE, check, is_code, owned, wide};

const BUFFER: u32 = 256 << 10;

/// One end of a named pipe, with the manners of a Unix socket. It is overlapped, because on any
/// other a read that waits holds up every write.
#[derive(Debug)]
pub(crate) struct Duplex {
    pipe: OwnedHandle,
    read_timeout: Arc<Mutex<Option<Duration>>>,
}

impl Duplex {
    fn new(pipe: OwnedHandle) -> Self {
        Self { pipe, read_timeout: Arc::default() }
    }

    /// The pipe has room for one client, so if anyone else connects first, this fails.
    pub(crate) fn pair() -> io::Result<(Self, Self)> {
        let random = getrandom::u64().map_err(io::Error::other)?;
        let path = format!(r"\\.\pipe\native-e2e-{}-{random:016x}", std::process::id());
        let access = files::PIPE_ACCESS_DUPLEX
            | files::FILE_FLAG_OVERLAPPED
            | files::FILE_FLAG_FIRST_PIPE_INSTANCE;
        let (name, mode) = (wide(&path), pipes::PIPE_REJECT_REMOTE_CLIENTS);
        // SAFETY: the name ends with a zero, and the handle is new.
        let ours = unsafe {
            owned(pipes::CreateNamedPipeW(
                name.as_ptr(),
                access,
                mode,
                1,
                BUFFER,
                BUFFER,
                0,
                null(),
            ))
        }?;
        let mut options = File::options();
        options.read(true).write(true).custom_flags(files::FILE_FLAG_OVERLAPPED);
        Ok((Self::new(ours), Self::new(options.open(path)?.into())))
    }

    /// Only Linux's bus is reached by a path.
    pub(crate) fn connect(_: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { pipe: self.pipe.try_clone()?, read_timeout: self.read_timeout.clone() })
    }

    pub(crate) fn set_read_timeout(&self, time: Option<Duration>) -> io::Result<()> {
        *self.read_timeout.lock().unwrap() = time;
        Ok(())
    }

    /// Returns only once the system has done with the transfer that `start` begins.
    fn transfer(
        &self,
        within: Option<Duration>,
        start: impl FnOnce(base::HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        let milliseconds = |time: Duration| time.as_micros().div_ceil(1000).try_into().ok();
        let within = within.and_then(milliseconds).unwrap_or(sys::INFINITE);
        // SAFETY: the handle is new.
        let done = unsafe { owned(sys::CreateEventW(null(), 1, 0, null())) }?;
        let mut overlapped = OVERLAPPED { hEvent: done.as_raw_handle(), ..Default::default() };
        let (pipe, overlapped, mut count) = (self.pipe.as_raw_handle(), &raw mut overlapped, 0);
        let is_pending = match check(start(pipe, overlapped)) {
            Err(error) if !is_code(&error, base::ERROR_IO_PENDING) => return Err(error),
            started => started.is_err(),
        };
        // SAFETY: both handles are open, and the last call waits until the transfer is over.
        let result = unsafe {
            let wait = || sys::WaitForSingleObject(done.as_raw_handle(), within);
            if is_pending && wait() != base::WAIT_OBJECT_0 {
                CancelIoEx(pipe, overlapped);
            }
            check(GetOverlappedResult(pipe, overlapped, &mut count, 1))
        };
        match result {
            Err(error) if is_code(&error, base::ERROR_OPERATION_ABORTED) => {
                Err(io::ErrorKind::TimedOut.into())
            }
            result => result.map(|()| count as usize),
        }
    }
}

impl Read for &Duplex {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (within, length) = (*self.read_timeout.lock().unwrap(), at_most_a_buffer(buffer));
        // SAFETY: the buffer is at least that long, and outlasts the transfer.
        let read = self.transfer(within, |pipe, overlapped| unsafe {
            files::ReadFile(pipe, buffer.as_mut_ptr(), length, null_mut(), overlapped)
        });
        match read {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            read => read,
        }
    }
}

impl Write for &Duplex {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: there are at least so many bytes, and they outlast the transfer.
        self.transfer(None, |pipe, overlapped| unsafe {
            files::WriteFile(pipe, bytes.as_ptr(), at_most_a_buffer(bytes), null_mut(), overlapped)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Duplex {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Duplex {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn at_most_a_buffer(bytes: &[u8]) -> u32 {
    bytes.len().min(BUFFER as usize) as u32
}

pub(crate) fn link_as_stdin(link: Duplex) -> Stdio {
    link.pipe.into()
}

/// Moves the link out of standard input, where the test or its children could read from it.
pub(crate) fn take_link() -> io::Result<Duplex> {
    // Whoever has a link is ended from its other end, and not by a Ctrl-C in the console they share.
    super::leave_session()?;
    let link = io::stdin().as_handle().try_clone_to_owned()?;
    replace_stream(console::STD_INPUT_HANDLE, File::open(NOWHERE)?)?;
    close_inherited_files()?;
    Ok(Duplex::new(link))
}

/// There is none here, since Windows hands an inheritable handle to every child. What a supervisor
/// would have said through it is said by the next run.
pub(crate) enum LentStderr {}

impl LentStderr {
    pub(crate) fn new() -> Option<Self> {
        None
    }

    pub(crate) fn number(&self) -> i32 {
        match *self {}
    }

    pub(crate) fn pass_to(self, _: &mut std::process::Command) {}

    pub(crate) fn take(_: i32) -> Option<Self> {
        None
    }

    pub(crate) fn make_own(&self) {}
}

pub(super) fn stdin_is_broken() -> bool {
    let (stdin, none) = (io::stdin().as_raw_handle(), null_mut());
    // SAFETY: it is asked to write nothing.
    let peeked = unsafe { pipes::PeekNamedPipe(stdin, null_mut(), 0, none, none, none) };
    check(peeked).is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Keeps our standard streams from the children that are not given them. Windows hands every
/// inheritable handle to every child, and a pipe's reader waits for the last of them.
pub(crate) fn close_inherited_files() -> io::Result<()> {
    for stream in [console::STD_INPUT_HANDLE, console::STD_OUTPUT_HANDLE, console::STD_ERROR_HANDLE]
    {
        // SAFETY: it only changes a flag, and fails for a stream that we do not have.
        unsafe {
            base::SetHandleInformation(console::GetStdHandle(stream), base::HANDLE_FLAG_INHERIT, 0)
        };
    }
    Ok(())
}

#[cfg(feature = "cli")]
pub(crate) fn discard_stderr() -> io::Result<()> {
    let _nobody_writes = io::stderr().lock();
    replace_stream(console::STD_ERROR_HANDLE, File::options().write(true).open(NOWHERE)?)
}

fn replace_stream(stream: console::STD_HANDLE, file: File) -> io::Result<()> {
    // SAFETY: the standard library asks for a stream's handle at each use, so none keeps the old.
    unsafe {
        let old = console::GetStdHandle(stream);
        check(console::SetStdHandle(stream, file.into_raw_handle()))?;
        base::CloseHandle(old);
    }
    Ok(())
}

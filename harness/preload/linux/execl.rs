//! `execl` and its kin, from which the C library goes to the kernel without calling our stand-ins.
//!
//! Stable Rust cannot define a variadic function. So a few instructions put the arguments that came
//! in registers just below those on the stack, where together they are the list that `execv` takes.

use std::ffi::c_int;

use super::environment::{List, entries};
use super::exec::Name;

unsafe extern "C" {
    fn execv(path: Name, args: List) -> c_int;
    fn execvp(file: Name, args: List) -> c_int;
    fn execve(path: Name, args: List, env: List) -> c_int;
}

macro_rules! as_a_list {
    ($($name:ident => $function:ident),*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            // The return address lies between the two, so it steps aside. The stack is aligned at the call.
            std::arch::naked_asm!(
                "pop rax", "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp", "push rax",
                "call {}@PLT",
                "pop rcx", "add rsp, 40", "push rcx", "ret",
                sym $function,
            )
        }
    )*};
}

as_a_list!(execl => execv, execlp => execvp, execle => with_environment);

unsafe extern "C" fn with_environment(path: Name, args: List) -> c_int {
    // SAFETY: `execle` is given the environment after the null pointer that ends its arguments.
    unsafe { execve(path, args, args.add(entries(args).count() + 1).read().cast()) }
}

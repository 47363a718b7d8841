//! A person's own `LD_PRELOAD`. It gives Desk a listener, opened just ahead of WebKit's, which tells
//! anybody what the app's code finds in its environment.
#![allow(unsafe_code, reason = "a constructor needs its section")]

use std::io::Write;
use std::net::TcpListener;
use std::{env, fs, thread};

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    if !env::current_exe().unwrap().ends_with("desk") {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    fs::write(format!("{}/own-port", env::var("PROBE_MAILBOX").unwrap()), port).unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let all: String = env::vars().map(|(name, it)| format!("{name}={it}\n")).collect();
            client.write_all(all.as_bytes()).unwrap();
        }
    });
}

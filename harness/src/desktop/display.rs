//! An X server and a window manager for one test. Without a window manager no page has focus, and
//! two apps on one display take it from each other.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::service::{Host, Service};
use super::x11::{COOKIE_KIND, Desktop};
use crate::config::vars::Vars;
use crate::error::{Error, IoContext};
use crate::os::Environment;
use crate::process::port::Port;
use crate::process::tools::Tool;
use crate::wait::Deadline;

/// At a scale of 1.
const SCREEN: (u32, u32) = (1920, 1080);

/// Display `n` is, by X's convention, port 6000 + `n`.
const FIRST_X_PORT: u16 = 6000;

const WINDOW_MANAGER_CONFIG: &str = include_str!("openbox.xml");

/// The person's own display, on which watch mode shows ours as one window.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct HostDisplay {
    name: String,
    authority: Option<PathBuf>,
}

impl HostDisplay {
    pub(crate) fn find(vars: &Vars) -> Result<Self, Error> {
        let name = vars.ambient("DISPLAY").filter(|name| !name.is_empty()).ok_or_else(|| {
            let variable = vars.name("NATIVE_E2E_WATCH");
            Error::misuse(
                format_args!("{variable} shows the test in a window, but DISPLAY is not set"),
                format_args!("run it from a desktop, or unset {variable}"),
            )
        })?;
        let in_home = || Some(Path::new(vars.ambient("HOME")?).join(".Xauthority"));
        let authority = vars.ambient("XAUTHORITY").map(PathBuf::from).or_else(in_home);
        Ok(Self { name: name.display().to_string(), authority })
    }
}

pub(crate) struct Display {
    /// What a program needs to show its windows here.
    pub env: Environment,
    pub desktop: Desktop,
    pub(crate) server: Service,
    pub(crate) manager: Service,
    _number: Port,
}

impl Display {
    pub(crate) async fn start(
        host: &impl Host,
        shown_on: Option<&HostDisplay>,
        scale: u32,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let (port, number, socket) = reserve_number()?;
        let mut cookie = [0; 16];
        let authority = host.runtime().join("Xauthority");
        getrandom::fill(&mut cookie)
            .map_err(|error| std::io::Error::other(error.to_string()))
            .could_not("make a cookie for", &authority)?;
        fs::write(&authority, authority_file(&cookie)).could_not("write", &authority)?;

        let mut server = server_command(host, shown_on, scale)?;
        server
            .args([&format!(":{number}"), "-displayfd", "1", "-nolisten", "tcp", "-auth"])
            .arg(&authority);
        // The server resets when its last client leaves, and drops whoever connects in that moment.
        server.arg("-noreset");
        let server = host.start("display", server)?;
        server.printed(deadline, |line| line == number.to_string()).await?;

        host.adopt(&socket)?;

        let env = Environment::from([
            ("DISPLAY".into(), format!(":{number}").into()),
            ("XAUTHORITY".into(), authority.into()),
            ("GDK_BACKEND".into(), "x11".into()),
        ]);
        let config = host.runtime().join("openbox.xml");
        fs::write(&config, WINDOW_MANAGER_CONFIG).could_not("write", &config)?;
        let mut manager = host.service(Tool::WINDOW_MANAGER)?;
        manager
            .envs(&env)
            // It takes no text, and in a UTF-8 locale it would first read 5,000 compose sequences.
            .env("LANG", "C")
            .args(["--sm-disable", "--startup", "echo managing", "--config-file"])
            .arg(config);
        let manager = host.start("window manager", manager)?;

        let desktop = Desktop::connect(&socket, &cookie)?;
        desktop.arrange()?;
        manager.printed(deadline, |line| line == "managing").await?;
        let server = Service { name: "display server", process: server };
        let manager = Service { name: "window manager", process: manager };
        Ok(Self { env, desktop, server, manager, _number: port })
    }
}

fn server_command(
    host: &impl Host,
    shown_on: Option<&HostDisplay>,
    scale: u32,
) -> Result<Command, Error> {
    let screen = format!("{}x{}x24", SCREEN.0 * scale, SCREEN.1 * scale);
    let Some(outer) = shown_on else {
        let mut command = host.service(Tool::HIDDEN_DISPLAY)?;
        command.args(["-screen", "0", &screen]);
        // In huge pages the screen's memory costs four faults, and not two thousand.
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        return Ok(command);
    };
    let mut command = host.service(Tool::VISIBLE_DISPLAY)?;
    command.args(["-screen", &screen, "-resizeable", "-no-host-grab", "-title", "native-e2e"]);
    command
        .env("DISPLAY", &outer.name)
        .envs(outer.authority.iter().map(|path| ("XAUTHORITY", path)));
    Ok(command)
}

/// Takes the number from a reserved port, which no other run can hold. Left to choose, the server
/// starts from 0, and in a container that shares `/tmp/.X11-unix` it replaces the person's socket.
fn reserve_number() -> Result<(Port, u16, PathBuf), Error> {
    let mut passed_over = Vec::new();
    loop {
        let port = Port::reserve()?;
        let number = port.number.saturating_sub(FIRST_X_PORT);
        let socket = PathBuf::from(format!("/tmp/.X11-unix/X{number}"));
        if number > 100 && socket.symlink_metadata().is_err() {
            return Ok((port, number, socket));
        }
        passed_over.push(port);
    }
}

/// One entry that holds for any host and display: a family, then four fields led by their lengths.
fn authority_file(cookie: &[u8]) -> Vec<u8> {
    const ANY_FAMILY: [u8; 2] = [0xff, 0xff];
    let mut file = ANY_FAMILY.to_vec();
    for field in [&[], &[], COOKIE_KIND, cookie] {
        file.extend((field.len() as u16).to_be_bytes());
        file.extend(field);
    }
    file
}

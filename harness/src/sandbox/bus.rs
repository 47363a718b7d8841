//! A session bus for one test, so that its apps meet each other and no one else's.

use std::fs;
use std::path::PathBuf;

use super::Sandbox;
use super::service::Service;
use super::tools::Tool;
use super::world::World;
use crate::error::{Error, IoContext};
use crate::wait::Deadline;

/// No service directories: the usual ones start portals, keyrings and accessibility daemons.
const CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
</busconfig>"#;

pub(super) fn socket(world: &World) -> PathBuf {
    world.runtime().join("bus")
}

pub(super) fn address(world: &World) -> String {
    let path = socket(world);
    let escape = |&byte: &u8| match byte {
        b'/' | b'-' | b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02x}"),
    };
    format!(
        "unix:path={}",
        path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>()
    )
}

pub(super) async fn start(sandbox: &Sandbox, deadline: Deadline) -> Result<Service, Error> {
    let config = sandbox.world.runtime().join("bus.conf");
    fs::write(&config, CONFIG).could_not("write", &config)?;
    let mut command = sandbox.service(Tool::BUS)?;
    command
        .args([
            "--nofork",
            "--print-address",
            "--address",
            &address(&sandbox.world),
            "--config-file",
        ])
        .arg(config);
    let process = sandbox.spawn("bus", command)?;
    process.printed(deadline, |line| line.starts_with("unix:")).await?;
    Ok(Service { name: "session bus", process })
}

//! A session bus for one test, so that its apps meet each other and no one else's.

use std::fs;
use std::path::{Path, PathBuf};

use super::service::{Host, Service};
use crate::error::{Error, IoContext};
use crate::process::tools::Tool;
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

pub(crate) fn socket(runtime: &Path) -> PathBuf {
    runtime.join("bus")
}

pub(crate) fn address(runtime: &Path) -> String {
    let path = socket(runtime);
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

pub(crate) async fn start(host: &impl Host, deadline: Deadline) -> Result<Service, Error> {
    let config = host.runtime().join("bus.conf");
    fs::write(&config, CONFIG).could_not("write", &config)?;
    let mut command = host.service(Tool::BUS)?;
    command
        .args([
            "--nofork",
            "--print-address",
            "--address",
            &address(&host.runtime()),
            "--config-file",
        ])
        .arg(config);
    let process = host.start("bus", command)?;
    process.printed(deadline, |line| line.starts_with("unix:")).await?;
    Ok(Service { name: "session bus", process })
}

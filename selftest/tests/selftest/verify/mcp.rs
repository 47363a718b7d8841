use super::{assert_all_processes_end, desk_project};
use crate::support::{RunToEnd, repository};

#[test]
fn the_official_client_drives_the_app_and_its_sessions_end_with_the_server() {
    let project = desk_project();
    let script = repository().join("selftest/tests/selftest/verify/mcp_client.js");
    let ran = project.command("node").arg(script).arg(env!("CARGO_BIN_EXE_program")).ran();
    assert_all_processes_end(&project);
    ran.passes();
    project.assert_nothing_is_left();
}

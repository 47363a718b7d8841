//! What the harness adds to a project's first build.

use std::path::Path;

use native_e2e::prelude::*;

use crate::measure::{Limit, contender, judge, medians_after};
use crate::suites::{plain, program, repository, run};

/// As for a crate from a registry or a git URL.
const NOT_BY_PATH: &str = "--config=profile.dev.package.native-e2e.incremental=false";

/// Cargo's default, which the fixture's profile turns down.
const DEBUG: &str = "--config=profile.dev.debug=true";

#[native_e2e(timeout = "2h")]
async fn a_cold_build_against_a_stock_apps(t: &Test) -> Result {
    let (stock, project) = (repository().join("fixtures/stock"), t.home().path().join("project"));
    std::fs::create_dir(&project)?;
    t.command("cp").args(["-r".as_ref(), &*stock.join("src-tauri"), &project]).success().await?;
    let mut init = plain(program()?);
    run(init.args(["init", "--path"]).arg(repository()).current_dir(&project), "Created")?;
    let (tests, bare) = (project.join("e2e"), project.join("bare"));
    // The versions that have been downloaded.
    std::fs::copy(repository().join("Cargo.lock"), tests.join("Cargo.lock"))?;
    t.command("cp").args(["-r".as_ref(), &*tests, &bare]).success().await?;
    let manifest = std::fs::read_to_string(bare.join("Cargo.toml"))?;
    std::fs::write(bare.join("Cargo.toml"), manifest.split_once("[profile").unwrap().0)?;

    let cold = |folder: &Path, args: &[&str]| {
        let target = t.home().path().join("target");
        let mut cargo = plain("cargo");
        cargo.args(args).arg("--offline").current_dir(folder);
        run(cargo.env("CARGO_TARGET_DIR", &target), "Finished")?;
        Ok(std::fs::remove_dir_all(target)?)
    };
    let test = ["test", "--no-run", NOT_BY_PATH];
    let build = ["build", "--locked", "--features=tauri/custom-protocol", DEBUG];
    let all = [
        contender("the crate that `init` writes", async || cold(&tests, &test)),
        contender("the stock app", async || cold(&stock.join("src-tauri"), &build)),
        contender("that crate, without its profile", async || cold(&bare, &test)),
    ];
    let [tests, app, in_a_workspace] = medians_after(0, 1, all).await?;
    judge(&[
        ("`init`'s crate / the stock app", tests / app, Limit::AtMost(0.5)),
        ("without its profile / the stock app", in_a_workspace / app, Limit::None),
    ]);
    Ok(())
}

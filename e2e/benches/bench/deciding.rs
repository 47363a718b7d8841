//! What it costs to decide whether to build, and to build, in a copy of Notes with many more files.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use native_e2e::prelude::*;

use crate::measure::{Limit, contender, judge, medians, medians_after};
use crate::suites::{check, plain, program, repository, run};

const TESTS: &str = r#"use native_e2e::prelude::*;
native_e2e::main!();

#[native_e2e]
async fn launches(app: App) -> Result {
    app.text("No notes yet").expect_visible().await
}

#[native_e2e(variant = "other")]
async fn launches_the_other(app: App) -> Result {
    app.text("No notes yet").expect_visible().await
}

#[native_e2e]
async fn needs_the_app(t: &Test) -> Result {
    t.home().app_data().await.map(drop)
}
"#;

struct Project {
    root: PathBuf,
    tests: PathBuf,
}

impl Project {
    /// The copies share their compiled dependencies with the fixtures, and with each other.
    fn new(t: &Test, more_files: usize) -> Result<Self> {
        let root = t.home().path().join(format!("notes-{more_files}"));
        run(plain("cp").arg("-r").arg(repository().join("fixtures/notes")).arg(&root), "")?;
        fs::remove_dir_all(root.join("e2e"))?;
        let write = |path: &str, text: &str| {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text))
        };
        for number in 0..more_files {
            let text = format!("export const part{number} = {number};\n").repeat(60);
            write(&format!("src/more/{}/part{number}.ts", number / 50), &text)?;
        }
        write(".gitignore", "node_modules\ndist\ngen\n")?;
        let apps = repository().join("fixtures/target");
        write("src-tauri/.cargo/config.toml", &format!("build.target-dir = {apps:?}"))?;
        write("e2e/native-e2e.toml", "[variant.other]\nenv = { VITE_OTHER = '1' }")?;
        write("e2e/tests/app.rs", TESTS)?;
        let harness = repository().join("harness");
        let manifest = format!(
            "[package]\nname = 'notes-{more_files}'\nedition = '2024'\n[workspace]\n\
             [dev-dependencies]\nnative-e2e = {{ path = {harness:?}, default-features = false }}\n\
             [[test]]\nname = 'app'\nharness = false\n[profile.dev]\ndebug = false"
        );
        write("e2e/Cargo.toml", &manifest)?;
        // The versions that have been downloaded.
        fs::copy(repository().join("Cargo.lock"), root.join("e2e/Cargo.lock"))?;

        let mut cargo = plain("cargo");
        cargo.args(["test", "--no-run", "--offline", "--message-format=json", "--target-dir"]);
        let built = cargo
            .arg(program()?.with_file_name("../deciding"))
            .current_dir(root.join("e2e"))
            .output()?;
        check(&built, "Finished");
        let mut messages = str::from_utf8(&built.stdout)?.lines().flat_map(str::parse::<Value>);
        let tests = messages.find_map(|it| Some(it["executable"].as_str()?.into())).unwrap();
        Ok(Self { root, tests })
    }

    /// The test binary alone, without the time that Cargo takes to start it.
    fn test(&self, name: &str) -> Command {
        let (mut command, dir) = (plain(&self.tests), self.root.join("e2e"));
        command.arg(name).env("CARGO_MANIFEST_DIR", &dir).current_dir(dir);
        command
    }

    fn builds(&self, name: &str) -> Result {
        run(&mut self.test(name), "native-e2e: built")
    }

    fn builds_nothing(&self, name: &str, variables: &[(&str, &str)]) -> Result {
        let output = self.test(name).envs(variables.iter().copied()).output()?;
        check(&output, "test result: ok");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        Ok(())
    }

    fn append(&self, path: impl AsRef<Path>, text: &str) -> Result {
        Ok(writeln!(fs::File::options().append(true).open(self.root.join(path))?, "{text}")?)
    }

    fn cargo_build(&self, args: &[&str]) -> Result {
        let mut cargo = plain("cargo");
        run(cargo.arg("build").args(args).current_dir(self.root.join("src-tauri")), "Finished")
    }
}

const SKIP: &[(&str, &str)] = &[("NATIVE_E2E_SKIP_BUILD", "1")];

#[native_e2e(timeout = "1h")]
async fn deciding_and_building_against_doing_neither_and_doing_it_by_hand(t: &Test) -> Result {
    let (notes, large) = (Project::new(t, 5_000)?, Project::new(t, 50_000)?);
    large.builds("needs_the_app")?;
    notes.builds("launches")?;
    let one = "launches_the_other";
    let [unchanged, test_edited, skipped, both, both_skipped] = medians(
        15,
        [
            contender("nothing changed", async || notes.builds_nothing(one, &[])),
            contender("only a test changed", async || {
                notes.append("e2e/tests/app.rs", "// More")?;
                notes.builds_nothing(one, &[])
            }),
            contender("NATIVE_E2E_SKIP_BUILD=1", async || notes.builds_nothing(one, SKIP)),
            contender("two variants", async || notes.builds_nothing("launches", &[])),
            contender("two variants, skipped", async || notes.builds_nothing("launches", SKIP)),
        ],
    )
    .await?;

    let [few, many, none] = medians(
        15,
        [
            contender("no launch, 5,000 more files", async || notes.builds_nothing("needs", &[])),
            contender("no launch, 50,000 more files", async || large.builds_nothing("needs", &[])),
            contender("no launch, skipped", async || notes.builds_nothing("needs", SKIP)),
        ],
    )
    .await?;

    let edits = Cell::new(0);
    let edit = || {
        notes.append(
            "src/style.css",
            &format!(".edit-{} {{ color: red }}", edits.replace(edits.get() + 1)),
        )
    };
    let [ours, by_hand] = medians_after(
        1,
        9,
        [
            contender("a frontend edit", async || edit().and_then(|()| notes.builds("needs"))),
            contender("the hook and `cargo build` by hand", async || {
                edit()?;
                run(plain("npm").args(["run", "build"]).current_dir(&notes.root), "built in")?;
                notes.cargo_build(&["--features=tauri/custom-protocol"])
            }),
        ],
    )
    .await?;

    edit()?;
    notes.builds("launches")?;
    notes.builds_nothing("launches", &[])?;
    // The second is what `tauri dev` runs.
    for args in [&[][..], &["--no-default-features"]] {
        notes.cargo_build(args)?;
        notes.builds_nothing("launches", &[])?;
    }
    println!("after an edit, `cargo build` and `tauri dev`'s build: no hook, and nothing compiled");

    judge(&[
        ("nothing changed / skipped", unchanged / skipped, Limit::AtMost(1.25)),
        ("only a test changed / skipped", test_edited / skipped, Limit::AtMost(1.25)),
        ("two variants / skipped", both / both_skipped, Limit::AtMost(1.25)),
        ("a frontend edit / by hand", ours / by_hand, Limit::AtMost(1.15)),
        ("deciding, 50,000 files / 5,000", (many - none) / (few - none), Limit::AtMost(10.0)),
    ]);
    Ok(())
}

//! Copies of the stock project, compiled with the real Tauri and launched.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use serde_json::{Value, json};

use super::{answer, edit, probe, set_mode};
use crate::support::{Project, RunToEnd, repository};

/// Under a package name of its own, so that it shares the fixtures' compiled dependencies and
/// replaces none of their output.
struct Stock {
    project: Project,
    package: &'static str,
}

fn target_dir() -> PathBuf {
    repository().join("fixtures/target")
}

impl Stock {
    fn new(package: &'static str, source: &str) -> Self {
        let (project, stock) = (Project::new(), repository().join("fixtures/stock"));
        let parts = ["build.js", "package.json", "src", "src-tauri"].map(|part| stock.join(part));
        Command::new("cp").arg("-r").args(parts).arg(&project.root).ran().passes();
        for file in ["src-tauri/Cargo.toml", "src-tauri/Cargo.lock"] {
            edit(&project, file, "stock-app", package);
        }
        // With no library there is one crate to compile, and no second name to keep apart.
        edit(&project, "src-tauri/Cargo.toml", "[lib]\nname = \"stock_app_lib\"", "");
        edit(&project, "src-tauri/Cargo.toml", "debug = 0", "debug = 0\nincremental = false");
        fs::remove_file(project.root.join("src-tauri/src/lib.rs")).unwrap();
        project.write("src-tauri/src/main.rs", source);
        Self { project, package }
    }

    fn probe(&self, test: &str) -> Command {
        let mut command = probe(&self.project, &[test]);
        command.env("CARGO_TARGET_DIR", target_dir());
        command
    }

    fn cargo(&self, verb: &str) -> Command {
        let mut cargo = self.project.command("cargo");
        cargo.args([verb, "--package", self.package]).env("CARGO_TARGET_DIR", target_dir());
        cargo.current_dir(self.project.root.join("src-tauri"));
        cargo
    }
}

impl Drop for Stock {
    /// Each copy is a new package to Cargo, so their output would pile up.
    fn drop(&mut self) {
        let _ = self.cargo("clean").output();
    }
}

const CURIOUS_APP: &str = r#"
use std::collections::BTreeMap;
use tauri::{Manager, path::BaseDirectory};

#[tauri::command]
fn look_around(app: tauri::AppHandle) -> BTreeMap<&'static str, String> {
    let program = std::env::current_exe().unwrap();
    let sidecar = std::process::Command::new(program.with_file_name("odd-helper")).output().unwrap();
    let mut seen = BTreeMap::from([
        ("rust", "first".to_owned()),
        ("path", program.display().to_string()),
        ("product", app.package_info().name.clone()),
        ("sidecar", String::from_utf8(sidecar.stdout).unwrap()),
    ]);
    for name in ["odd/é 1.txt", "../odd-shared/up.txt", "odd-mapped/é 1.txt", "odd-renamed.txt"] {
        let path = app.path().resolve(name, BaseDirectory::Resource).unwrap();
        seen.extend(std::fs::read_to_string(path).map(|text| (name, text)));
    }
    seen
}

fn main() {
    let app = tauri::Builder::default().invoke_handler(tauri::generate_handler![look_around]);
    app.run(tauri::generate_context!()).unwrap();
}
"#;

#[test]
fn the_frozen_app_finds_its_files_and_each_kind_of_edit_reaches_the_next_run() {
    let stock = Stock::new("odd-app", CURIOUS_APP);
    let project = &stock.project;
    let config = "src-tauri/tauri.conf.json";
    edit(project, config, r#""version""#, r#""mainBinaryName": "Odd App", "version""#);
    let bundle = r#""resources": ["odd/*.txt", "../odd-shared"], "externalBin": ["side/odd-helper"], "icon""#;
    edit(project, config, r#""icon""#, bundle);
    project.write("src-tauri/odd/é 1.txt", "by glob");
    project.write("odd-shared/up.txt", "from above");
    let host = project.command("rustc").arg("--print=host-tuple").ran().stdout;
    let sidecar = format!("src-tauri/side/odd-helper-{}", host.trim());
    set_mode(&project.write(&sidecar, "#!/bin/sh\nprintf helped"), 0o755);

    let look = |command: &mut Command| {
        let ran = command.ran();
        ran.passes();
        (answer(project, "looks_around"), ran)
    };
    let next_run = || look(&mut stock.probe("looks_around"));
    let (first, _) = next_run();
    let path = Path::new(first["path"].as_str().unwrap());
    assert!(path.starts_with(&project.root) && path.ends_with("Odd App"), "{first}");
    has(&first, json!({ "rust": "first", "title": "Stock App", "sidecar": "helped" }));
    has(&first, json!({ "odd/é 1.txt": "by glob", "../odd-shared/up.txt": "from above" }));

    // Each of these alone, since any compilation would take the other along.
    project.write("src/extra.txt", "new file");
    has(&next_run().0, json!({ "extra": "new file" }));
    edit(project, "src/index.html", "<title>Stock App", "<title>Edited");
    has(&next_run().0, json!({ "title": "Edited" }));
    edit(project, "src-tauri/src/main.rs", "first", "second");
    has(&next_run().0, json!({ "rust": "second" }));

    let map = json!({ "odd/*.txt": "odd-mapped/", "../odd-shared/up.txt": "odd-renamed.txt" });
    let linux = json!({ "productName": "On Linux", "bundle": { "resources": map } });
    project.write("src-tauri/tauri.linux.conf.json", &linux.to_string());
    let mapped = json!({
        "product": "On Linux", "sidecar": "helped",
        "odd-mapped/é 1.txt": "by glob", "odd-renamed.txt": "from above", "odd/é 1.txt": null,
    });
    has(&next_run().0, mapped.clone());

    next_run().1.omits("native-e2e:");
    stock.cargo("build").ran().passes();
    next_run().1.omits("native-e2e:");
    let page = project.root.join("src/index.html");
    let older = fs::read_to_string(&page).unwrap().replace("Edited", "Backup");
    fs::write(&page, older).unwrap();
    super::web::backdate(&page);
    has(&next_run().0, json!({ "title": "Backup" }));
    // The hook writes the whole frontend anew each time. The first build has Tauri's files settle.
    project.write("README.md", "");
    next_run();
    project.write("README.md", "Read me");
    next_run().1.says("running `npm run build`").omits("Compiling");
    let output = target_dir().join("debug/odd-app");
    has(&look(stock.probe("looks_around").env("NATIVE_E2E_APP", output)).0, mapped);
    project.assert_nothing_is_left();

    fs::remove_file(project.root.join("src/index.html")).unwrap();
    stock.probe("opens").ran().fails().says("could not load").says("asset not found: index.html");
}

#[track_caller]
fn has(seen: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&seen[key], value, "{key} in {seen:#}");
    }
}

/// Serves its page itself if a variable says so, as an app with `tauri-plugin-localhost` does.
const SERVING_APP: &str = r#"
use std::io::{BufRead, BufReader, Write};

fn main() {
    if let Ok(address) = std::env::var("SERVE_AT") {
        let listener = std::net::TcpListener::bind(address).unwrap();
        std::thread::spawn(move || for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let _ = client.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>own");
        });
    }
    tauri::Builder::default().run(tauri::generate_context!()).unwrap();
}
"#;

#[test]
fn an_app_built_for_the_dev_server_is_refused_whether_or_not_one_answers() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // An open connection keeps the port from being handed out once nothing listens on it.
    let _reserved = (TcpStream::connect(address).unwrap(), listener.accept().unwrap());
    let url = format!("http://{address}/");

    let stock = Stock::new("dev-app", SERVING_APP);
    edit(&stock.project, "src-tauri/tauri.conf.json", "http://localhost:1420", &url);
    stock.cargo("build").ran().passes();
    let without_sources = Project::new();
    let app = without_sources.root.join("dev-app");
    Command::new("cp").arg(target_dir().join("debug/dev-app")).arg(&app).ran().passes();
    let projects = [&stock.project, &without_sources];
    let launch = |project| probe(project, &["opens"]).env("NATIVE_E2E_APP", &app).ran();
    let both_are_refused = || {
        for project in projects {
            let cause = format!("the app was built for the dev server, and loads {url}");
            launch(project).fails().says(&cause).says("--features tauri/custom-protocol");
            assert_eq!(project.processes(), [""; 0]);
        }
    };

    let server = thread::spawn(move || serve(listener));
    both_are_refused();
    TcpStream::connect(address).unwrap().write_all(b"STOP\r\n\r\n").unwrap();
    assert!(server.join().unwrap() >= 2);
    both_are_refused();

    without_sources.configure(&format!("set = {{ SERVE_AT = '{address}' }}"));
    launch(&without_sources).passes();
    assert_eq!(answer(&without_sources, "opens"), url);
}

/// Until it is told to stop. Returns how often the page was asked for.
fn serve(listener: TcpListener) -> usize {
    let mut pages = 0;
    for mut client in listener.incoming().flatten() {
        let lines = BufReader::new(&client).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        match head.first().map(String::as_str) {
            Some("STOP") => break,
            Some("GET / HTTP/1.1") => pages += 1,
            _ => {}
        }
        let _ = client.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>dev");
    }
    pages
}

/// Writes in each of its folders, and tells where they are. With an argument it only tells of its
/// windows.
const SETTLING_APP: &str = r#"
use tauri::Manager;

#[tauri::command]
fn folders(app: tauri::AppHandle) -> std::collections::BTreeMap<&'static str, std::path::PathBuf> {
    let path = app.path();
    let all = [
        ("data", path.app_data_dir()), ("config", path.app_config_dir()), ("log", path.app_log_dir()),
        ("localData", path.app_local_data_dir()), ("cache", path.app_cache_dir()),
    ];
    all.into_iter().map(|(name, dir)| (name, dir.unwrap())).inspect(|(name, dir)| {
        std::fs::create_dir_all(dir).and_then(|()| std::fs::write(dir.join(name), "")).unwrap();
    }).collect()
}

fn main() {
    let context = tauri::generate_context!();
    if std::env::args().len() > 1 {
        return print!("incognito: {}", context.config().app.windows.iter().all(|it| it.incognito));
    }
    tauri::Builder::default().invoke_handler(tauri::generate_handler![folders]).run(context).unwrap();
}
"#;

/// The harness's own tests hold that file to the patches that it makes for Windows and macOS.
#[test]
#[ignore = "compiles a Tauri app twice"]
fn tauri_takes_the_patches_that_confine_an_app_on_the_other_systems() {
    let patches = repository().join("harness/src/artifact/tests/confined.json");
    let patches: Value = serde_json::from_slice(&fs::read(patches).unwrap()).unwrap();
    let stock = Stock::new("confined-app", SETTLING_APP);
    let project = &stock.project;
    project.write("src-tauri/tauri.linux.conf.json", &patches["config"].to_string());
    let built = target_dir().join("debug/confined-app");
    let has_mark = |mark: &Value| {
        let mut grep = Command::new("grep");
        grep.args(["-qF", "-e", mark.as_str().unwrap()]).arg(&built).status().unwrap().success()
    };
    let moved = &patches["windows"]["app"]["appDirectoriesOverride"];
    let incognito = &patches["macos"]["app"]["windows"][0]["additionalBrowserArgs"];

    // `$TEMP` is `TMPDIR` here, and `TMP` on Windows.
    project.configure("set = { TMPDIR = '{home}/Downloads' }");
    let patch = patches["windows"].to_string();
    stock.probe("finds_its_folders").env("TAURI_CONFIG", patch).ran().passes();
    let seen = answer(project, "finds_its_folders");
    for folder in ["data", "config", "localData", "cache", "log"] {
        let wanted = moved[folder].as_str().unwrap().replace("$TEMP", "/home/Downloads");
        assert!(seen[folder].as_str().unwrap().ends_with(&wanted), "{seen:#}");
    }
    has(&seen, json!({ "expected": [seen["data"], seen["config"]] }));
    let identifier = &patches["config"]["identifier"];
    let usual = seen["usual"].as_array().unwrap();
    assert!(!usual.contains(identifier) && !usual.contains(&json!("main")), "{seen:#}");
    assert!(has_mark(&moved["data"]) && !has_mark(incognito));

    let mut build = stock.cargo("build");
    build.arg("--features=tauri/custom-protocol").env("TAURI_CONFIG", patches["macos"].to_string());
    build.ran().passes();
    Command::new(&built).arg("--windows").ran().passes().says("incognito: true");
    assert!(has_mark(incognito) && !has_mark(&moved["data"]));
}

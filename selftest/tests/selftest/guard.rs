//! Who is served on a running test's ports.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::background::Background;
use crate::engines::{with_plugin, with_shell};
use crate::reports::browser::Browser;
use crate::support::{Project, Ran, RunToEnd, desk_config, repository};

#[derive(Clone, Copy, Debug)]
enum User {
    Same,
    Other,
}

impl User {
    /// Whether a program of this user's gets an answer, to HTTP or to WebKit's own protocol.
    fn is_served(self, port: u16) -> bool {
        let http = format!(r"GET /status HTTP/1.1\r\nHost: localhost:{port}\r\n\r\n");
        let webkit = r"\x00\x00\x00\x16\x01SetupInspectorClient\x00\x00";
        [&http, webkit].iter().any(|request| self.is_answered(port, request))
    }

    fn is_answered(self, port: u16, request: &str) -> bool {
        let script = r#"trap '' PIPE; exec 3<>/dev/tcp/127.0.0.1/$0 || exit 9
            printf "$1" | cat >&3; timeout 60 head -c1 <&3"#;
        let is_root = Command::new("id").arg("-u").ran().stdout == "0\n";
        let mut command = Command::new("env");
        match self {
            Self::Same => &mut command,
            Self::Other if is_root => command.uid(65534).gid(65534),
            Self::Other => command.args(["sudo", "-n", "-u", "nobody"]),
        };
        command.args(["bash", "-c", script, &port.to_string(), request]);
        let ran = command.current_dir("/").ran();
        assert!(matches!(ran.code, Some(0 | 1)) && !ran.stderr.contains("sudo"), "{}", ran.text());
        !ran.stdout.is_empty()
    }
}

/// A test that has its app up.
struct Running {
    run: Background,
    project: Project,
    up: Value,
    /// What `driver_port` gave.
    driver: u16,
    /// All the others, but for the test's own web server.
    private: BTreeSet<u16>,
}

impl Running {
    fn start(project: Project, open_ports: &str) -> Self {
        let mut probe = project.probe(&["guard::stays", "--show-output"]);
        let mut run = Background::start(probe.env("NATIVE_E2E_OPEN_PORTS", open_ports));
        let up = run.up(&project);
        let driver = up["driver"].as_u64().unwrap() as u16;
        let is_private =
            |port: &u16| *port != driver && up["blank"] != format!("http://127.0.0.1:{port}/");
        let private =
            project.listeners().into_iter().map(|(_, port)| port).filter(is_private).collect();
        Self { run, project, up, driver, private }
    }

    /// An expression for the private ports that give a page an answer of any kind.
    fn knock(&self) -> String {
        format!(
            "Promise.all({:?}.map(port => fetch(`http://127.0.0.1:${{port}}/status`, {{ mode: 'no-cors' }})
                .then(() => [port], () => []))).then(all => all.flat())",
            Vec::from_iter(&self.private)
        )
    }

    /// The path and the body of a WebDriver command that runs `script` in the app's page.
    fn command(&self, script: &str) -> (String, String) {
        let path = format!("/session/{}/execute/sync", self.up["session"].as_str().unwrap());
        (path, serde_json::json!({ "script": script, "args": [] }).to_string())
    }

    /// As a script of the person's would.
    fn execute(&self, script: &str, host: &str) -> String {
        let (path, body) = self.command(script);
        let mut driver = TcpStream::connect(("127.0.0.1", self.driver)).unwrap();
        let head = format!(
            "Host: {host}:{}\r\nConnection: close\r\nContent-Length: {}",
            self.driver,
            body.len()
        );
        driver
            .write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        std::io::read_to_string(driver).unwrap()
    }

    fn let_go(mut self, script: &str) -> (Ran, Project) {
        let mailbox = self.project.mailbox();
        fs::write(mailbox.join("go.new"), script).unwrap();
        fs::rename(mailbox.join("go.new"), mailbox.join("go")).unwrap();
        (self.run.finish(), self.project)
    }
}

async fn only_the_test_is_served(project: Project, private_ports: usize) {
    let running = Running::start(project, "0");
    assert_eq!(running.private.len(), private_ports);
    for (&port, user) in running.private.iter().flat_map(|it| [(it, User::Other), (it, User::Same)])
    {
        assert!(!user.is_served(port), "{user:?} on {port}");
    }
    assert!(!User::Other.is_served(running.driver) && User::Same.is_served(running.driver));

    let browser = Browser::start().await;
    browser.visit(running.up["blank"].as_str().unwrap()).await;
    assert_eq!(browser.eval(&running.knock()).await.to_string(), "[]");
    let (path, body) = running.command("window.intruder = 'a page'");
    let url = format!("http://127.0.0.1:{}{path}", running.driver);
    let options = format!(
        "{{ method: 'POST', mode: 'no-cors', referrerPolicy: 'no-referrer', body: {body:?} }}"
    );
    browser.eval(&format!("fetch({url:?}, {options}).then(() => null)")).await;
    // As under a name of the page's own that resolves to 127.0.0.1.
    assert!(
        running.execute("window.intruder = 'a name'", "rebound.test").starts_with("HTTP/1.1 403")
    );
    let answer = running.execute("return window.intruder ?? 'nobody came'", "localhost");
    assert!(answer.contains("nobody came"), "{answer}");

    let knock = running.knock();
    let (ran, project) = running.let_go(&knock);
    ran.passes().says("its own page reached []");

    // All that shows nothing unless the same knocks are answered once the person opens the ports.
    for name in ["up", "go"] {
        fs::remove_file(project.mailbox().join(name)).unwrap();
    }
    let running = Running::start(project, "1");
    browser.visit(running.up["blank"].as_str().unwrap()).await;
    assert_ne!(browser.eval(&running.knock()).await.to_string(), "[]");
    let served = running.private.iter().filter(|&&port| User::Other.is_served(port));
    // Marionette hangs up on everyone else for as long as it has a session.
    assert_eq!(served.count(), private_ports - usize::from(running.up["browser"] == "firefox"));
}

fn with_browser(name: &str) -> Project {
    let project = Project::new();
    fs::write(project.mailbox().join("browser"), name).unwrap();
    project
}

#[tokio::test]
async fn strangers_are_refused_on_webkitgtk() {
    only_the_test_is_served(Project::with_desk(), 3).await;
}

#[tokio::test]
async fn strangers_are_refused_on_tauri_driver() {
    only_the_test_is_served(crate::tauri_driver::project(), 4).await;
}

#[tokio::test]
async fn strangers_are_refused_on_embedded() {
    only_the_test_is_served(with_plugin(), 1).await;
}

/// Two shell scripts stand between the test and this app.
#[tokio::test]
async fn strangers_are_refused_on_chromium() {
    only_the_test_is_served(with_shell(), 2).await;
}

#[tokio::test]
async fn strangers_are_refused_on_firefox() {
    only_the_test_is_served(with_browser("firefox"), 2).await;
}

#[tokio::test]
async fn strangers_are_refused_on_webkits_browser() {
    only_the_test_is_served(with_browser("webkit"), 3).await;
}

fn compile(project: &Project, source: &str, flag: &str) -> PathBuf {
    // `LD_PRELOAD` can hold no space.
    let output = project.mailbox().join("compiled");
    let mut rustc = project.command("rustc");
    rustc
        .arg(repository().join(source))
        .args(["--edition=2024", flag, "-o"])
        .arg(&output)
        .ran()
        .passes();
    output
}

#[test]
fn a_driver_that_cannot_be_guarded_is_refused_with_the_reason() {
    let project = Project::with_desk();
    let driver = compile(&project, "selftest/src/bin/refuser.rs", "-Ctarget-feature=+crt-static");
    let ran = project.probe(&["apps::launches"]).env("NATIVE_E2E_WEBDRIVER", driver).ran();
    ran.fails().says("`compiled` has opened port").says("statically linked");
    assert_eq!(project.processes(), [""; 0]);
}

/// A launch fails unless the library has reached the program that listens.
#[test]
fn the_library_follows_a_launcher_through_each_function_that_starts_a_program() {
    let project = Project::with_desk();
    let driver = compile(&project, "selftest/examples/launcher.rs", "--crate-type=bin");
    let lists = ["execl", "execlp", "execle"].into_iter().filter(|_| cfg!(target_arch = "x86_64"));
    for way in lists.chain(["system", "popen"]) {
        fs::write(project.mailbox().join("way"), way).unwrap();
        project.probe(&["apps::launches"]).env("NATIVE_E2E_WEBDRIVER", &driver).ran().passes();
    }
}

#[test]
fn the_app_keeps_its_own_listener_and_preload_and_finds_none_of_ours() {
    let project = Project::with_desk();
    let theirs = compile(&project, "selftest/examples/their_preload.rs", "--crate-type=cdylib");
    project.configure(&format!("set = {{ LD_PRELOAD = {theirs:?} }}\n{}", desk_config()));
    let only_theirs = |environment: &str| {
        let mut preloads: Vec<_> = environment
            .split(['\n', '\0'])
            .filter(|it| it.to_uppercase().contains("PRELOAD"))
            .collect();
        preloads.dedup();
        assert_eq!(preloads, [format!("LD_PRELOAD={}", theirs.display())]);
    };

    let running = Running::start(project, "0");
    let port = fs::read_to_string(running.project.mailbox().join("own-port")).unwrap();
    let mut seen = String::new();
    TcpStream::connect(format!("127.0.0.1:{port}")).unwrap().read_to_string(&mut seen).unwrap();
    only_theirs(&seen);
    only_theirs(&fs::read_to_string(format!("/proc/{}/environ", running.up["app"])).unwrap());
    for &other in running.private.iter().filter(|it| it.to_string() != port) {
        assert!(!User::Other.is_served(other));
    }
    let (ran, project) = running.let_go("0");
    ran.passes();

    project.run(&["guard::starts_a_child"]).passes();
    only_theirs(&fs::read_to_string(project.mailbox().join("child")).unwrap());
}

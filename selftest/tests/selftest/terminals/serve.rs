//! `terminal serve`: its guards, its limits, and its page as a person uses it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::{project, terminal};
use crate::background::{signal, wait_for};
use crate::reports::browser::Browser;
use crate::support::{Project, Ran};

const PATIENCE: Duration = Duration::from_secs(60);

struct Served {
    process: Child,
    url: String,
    host: String,
    token: String,
}

impl Served {
    fn start(project: &Project) -> Self {
        let mut process = terminal(project, &["serve"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) =
            (url.split('/').nth(2).unwrap().into(), url.rsplit('=').next().unwrap().into());
        Self { process, url, host, token }
    }

    fn stream(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Gives the status that it was refused with.
    fn try_shell(&self, host: &str, origin: Option<&str>, token: &str) -> Result<Shell, u16> {
        let mut request = format!("ws://{host}/shell?token={token}").into_client_request().unwrap();
        request
            .headers_mut()
            .extend(origin.map(|it| (tungstenite::http::header::ORIGIN, it.parse().unwrap())));
        match tungstenite::client(request, self.stream()) {
            Ok((socket, _)) => Ok(Shell(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(answer))) => {
                Err(answer.status().as_u16())
            }
            Err(other) => panic!("{other}"),
        }
    }

    fn shell(&self) -> Shell {
        let mut shell = self
            .try_shell(&self.host, Some(&format!("http://{}", self.host)), &self.token)
            .unwrap();
        shell.read_until("$ ");
        shell
    }

    fn status_of(&self, path: &str) -> String {
        let mut stream = self.stream();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n", self.host).unwrap();
        let mut start = [0; 12];
        stream.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).into()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        signal("INT", &self.process.id().to_string());
        let _ = self.process.wait();
    }
}

#[derive(Debug)]
struct Shell(WebSocket<TcpStream>);

impl Shell {
    fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    fn read_until(&mut self, end: &str) -> String {
        let mut text = String::new();
        while !text.contains(end) {
            text += &String::from_utf8_lossy(&self.0.read().unwrap().into_data());
        }
        text
    }

    /// Gives the lines of its output.
    fn run(&mut self, command: &str) -> Vec<String> {
        self.send(json!({ "type": "input", "data": format!("{command}\r") }));
        self.read_until("\n$ ")
            .lines()
            .skip(1)
            .filter(|line| *line != "$ ")
            .map(Into::into)
            .collect()
    }

    fn reason(&mut self) -> String {
        loop {
            if let Message::Close(frame) = self.0.read().unwrap() {
                return frame.unwrap().reason.to_string();
            }
        }
    }
}

#[track_caller]
fn goes(path: impl AsRef<Path>) {
    assert!(wait_for(PATIENCE, || (!path.as_ref().exists()).then_some(())).is_some());
}

#[test]
fn a_shell_needs_the_exact_host_and_origin_and_the_token() {
    let project = project();
    let served = Served::start(&project);
    let (host, token, origin) = (&served.host, &served.token, format!("http://{}", served.host));
    let by_name = host.replace("127.0.0.1", "localhost");
    assert_eq!(served.try_shell(&by_name, Some(&origin), token).unwrap_err(), 403);
    for wrong in
        [None, Some("null"), Some(&format!("http://{by_name}")), Some(&format!("{origin}0"))]
    {
        assert_eq!(served.try_shell(host, wrong, token).unwrap_err(), 403, "{wrong:?}");
    }
    for wrong in ["", &token[1..], &format!("{token}0")] {
        assert_eq!(served.try_shell(host, Some(&origin), wrong).unwrap_err(), 401);
    }
    assert!(!project.processes().iter().any(|line| line.contains("sh -i") || line.contains(token)));
    for (path, status) in [
        ("/modules/@xterm/xterm/lib/xterm.mjs", "200"),
        ("/modules/@xterm/xterm/../../eslint/lib/api.js", "404"),
        ("/modules/eslint/lib/api.js", "404"),
        ("/about", "401"),
    ] {
        assert_eq!(served.status_of(path), status, "{path}");
    }

    let _shell = served.shell();
    drop(served);
    wait_for(PATIENCE, || {
        (project.processes().is_empty() && project.sandboxes().is_empty()).then_some(())
    });
    project.assert_nothing_is_left();
}

#[test]
fn bad_input_or_a_disconnect_ends_the_shell_and_runs_nothing_half_typed() {
    let project = project();
    let served = Served::start(&project);
    let text = |message: Value| Some(Message::text(message.to_string()));
    let half_typed = project.mailbox().join("ran");
    for (message, reason) in [
        (text(json!({ "type": "resize", "cols": 0, "rows": 24 })), "not 0 by 24"),
        (text(json!({ "type": "resize", "cols": 80.5, "rows": 24 })), "malformed"),
        (text(json!({ "type": "input", "data": 1 })), "malformed"),
        (text(json!({ "type": "ack", "bytes": 1 << 20 })), "more was acknowledged"),
        (text(json!({ "type": "input", "data": "x".repeat(64 << 10) })), "too long"),
        (Some(Message::text("{")), "malformed"),
        (Some(Message::binary("ls\r")), "must be text"),
        (None, ""),
    ] {
        let mut shell = served.shell();
        let [pid, job, home] =
            &shell.run("nohup sleep 600 >/dev/null 2>&1 & echo $$; echo $!; pwd")[..]
        else {
            panic!()
        };
        shell.send(json!({ "type": "input", "data": format!("touch '{}'", half_typed.display()) }));
        shell.read_until("ran'");
        if let Some(message) = message {
            shell.0.send(message).unwrap();
            let said = shell.reason();
            assert!(said.contains(reason), "{said}");
        }
        drop(shell);
        [format!("/proc/{pid}"), format!("/proc/{job}"), home.clone()].into_iter().for_each(goes);
    }
    assert!(!half_typed.exists());
}

#[test]
fn output_stops_at_1_mib_until_the_page_has_taken_it() {
    let project = project();
    let served = Served::start(&project);
    let mut shell = served.shell();
    shell.send(json!({ "type": "input", "data": "head -c 3000000 /dev/zero; exit 5\r" }));
    let (mut pending, mut zeros) = (0, 0);
    let last = loop {
        let bytes = match shell.0.read().unwrap() {
            Message::Binary(bytes) => bytes,
            other => break other,
        };
        (pending, zeros) =
            (pending + bytes.len(), zeros + bytes.iter().filter(|it| **it == 0).count());
        if pending > (1 << 20) - (16 << 10) {
            // All that can come without an acknowledgement comes before the answer to this.
            shell.0.send(Message::Ping("".into())).unwrap();
            while let Message::Binary(bytes) = shell.0.read().unwrap() {
                (pending, zeros) = (pending + bytes.len(), zeros + bytes.len());
            }
            assert!(pending <= 1 << 20, "{pending}");
            shell.send(json!({ "type": "ack", "bytes": std::mem::take(&mut pending) }));
        }
    };
    assert_eq!((zeros, last.to_text().unwrap()), (3_000_000, r#"{"code":5,"type":"exit"}"#));
}

#[tokio::test]
async fn the_printed_address_gives_a_shell_a_round_trip_and_a_report() {
    let project = project();
    let (served, browser) = (Served::start(&project), Browser::start().await);
    let said = async |start: &str| {
        let wait = "new Promise((done) => setInterval(() => document.querySelector('output').value.startsWith(START) && done(), 10))";
        browser.eval(&wait.replace("START", &json!(start).to_string())).await
    };
    browser.visit(&served.url).await;
    said("Connected").await;
    assert!(
        browser.eval("harness.terminal.cols").await.as_u64().unwrap() > 120,
        "it fills the window"
    );
    browser.click("#trip").await;
    said("Round trip to a frame").await;

    let intercept = "void (window.saved = new Promise((done) => {
        HTMLAnchorElement.prototype.click = function () { done(fetch(this.href).then((it) => it.json())); };
    }))";
    browser.eval(intercept).await;
    browser.click("#download").await;
    let report = browser.eval("saved").await;
    assert_eq!(report["server"]["packages"]["@xterm/xterm"], "6.0.0");
    assert_eq!(report["timings"][0]["round_trip_to_frame"]["count"], 1);
    assert!(!report.to_string().contains(&served.token));
}

#[test]
fn a_server_whose_address_nobody_reads_ends_quietly() {
    let project = project();
    let mut serve = terminal(&project, &["serve"]);
    let closed = std::io::pipe().unwrap().1;
    let mut server = serve.stdout(closed).stderr(Stdio::piped()).spawn().unwrap();
    if wait_for(PATIENCE, || server.try_wait().unwrap()).is_none() {
        server.kill().unwrap();
    }
    assert_eq!(Ran::from(server.wait_with_output().unwrap()).passes().stderr, "");
    project.assert_nothing_is_left();
}

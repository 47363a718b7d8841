//! Our connection to the test's bus, on which we are the accessibility registry: every GTK program
//! reports to that as it starts, and prints warnings if nobody answers.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::portal;
use super::wire::{self, Body, Message, Value, field};
use crate::error::{Error, IoContext};
use crate::os::Duplex;

const NAME: &str = "org.a11y.atspi.Registry";
pub(super) const ROOT: &str = "/org/a11y/atspi/accessible/root";

struct State {
    link: Duplex,
    serial: u32,
    awaited: BTreeMap<u32, oneshot::Sender<Message>>,
    /// The bus names of the programs that have reported.
    programs: Vec<String>,
    is_dark: bool,
}

impl State {
    /// If the bus has gone, no answer comes, and that is told as a time-out.
    fn send(&mut self, kind: u8, fields: &[(u8, Value)], values: &[Value]) -> u32 {
        self.serial += 1;
        let _ = self.link.write_all(&wire::encode(kind, self.serial, fields, values));
        self.serial
    }

    fn answer_as_the_portal(&mut self, mut call: Message) {
        let values = portal::answer(&mut call, self.is_dark);
        let (kind, about) = match values {
            Some(_) => (wire::REPLY, (field::SIGNATURE, Value::Signature("v"))),
            None => (wire::ERROR, (field::ERROR_NAME, Value::Text(portal::REFUSAL))),
        };
        let to = (field::DESTINATION, Value::Text(&call.sender));
        let fields = [to, (field::REPLY_TO, Value::Number(call.serial)), about];
        self.send(kind, &fields, &values.unwrap_or_default());
    }

    fn answer(&mut self, call: Message) {
        if portal::is_asked(&call) {
            return self.answer_as_the_portal(call);
        }
        let (signature, values) = if call.member == "Embed" {
            self.programs.push(call.sender.clone());
            ("(so)", [Value::Text(NAME), Value::Path(ROOT)])
        } else {
            // The rest ask who listens for events. An empty list is a length and its padding.
            ("a(ss)", [Value::Number(0); 2])
        };
        let fields = [
            (field::DESTINATION, Value::Text(&call.sender)),
            (field::REPLY_TO, Value::Number(call.serial)),
            (field::SIGNATURE, Value::Signature(signature)),
        ];
        self.send(wire::REPLY, &fields, &values);
    }
}

pub(crate) struct Registry(Arc<Mutex<State>>);

impl Registry {
    pub(crate) async fn open(socket: &Path) -> Result<Self, Error> {
        let connect = || -> io::Result<_> {
            let mut link = Duplex::connect(socket)?;
            link.write_all(b"\0AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n")?;
            let incoming = BufReader::new(link.try_clone()?);
            let (serial, awaited, programs, is_dark) = Default::default();
            let state = Arc::new(Mutex::new(State { link, serial, awaited, programs, is_dark }));
            let registry = Self(state.clone());
            std::thread::Builder::new().spawn(move || listen(incoming, &state))?;
            Ok(registry)
        };
        let registry = connect().could_not("connect to", socket)?;
        registry.ask_bus("Hello", &[]).await;
        let named = registry.ask_bus("RequestName", &[Value::Text(NAME), Value::Number(0)]).await;
        named.ok_or(io::ErrorKind::PermissionDenied).could_not("take a name on", socket)?;
        Ok(registry)
    }

    /// Sets what the portal says from now on.
    pub(crate) async fn prefer_dark(&self, is_dark: bool) -> Result<(), Error> {
        self.0.lock().unwrap().is_dark = is_dark;
        if !is_dark {
            return Ok(());
        }
        let named =
            self.ask_bus("RequestName", &[Value::Text(portal::NAME), Value::Number(0)]).await;
        named
            .map(drop)
            .ok_or(io::ErrorKind::PermissionDenied)
            .could_not("take the name", portal::NAME)
    }

    /// The bus name of a process, once it has reported.
    pub(super) async fn program(&self, pid: u32) -> Option<String> {
        let names = self.0.lock().unwrap().programs.clone();
        for name in names {
            let answer = self.ask_bus("GetConnectionUnixProcessID", &[Value::Text(&name)]).await;
            if answer.and_then(|mut answer| answer.number()) == Some(pid) {
                return Some(name);
            }
        }
        None
    }

    async fn ask_bus(&self, method: &str, values: &[Value<'_>]) -> Option<Body> {
        const BUS: &str = "org.freedesktop.DBus";
        self.call(BUS, "/org/freedesktop/DBus", BUS, method, values).await
    }

    /// `None` if the answer is an error, as it is once a widget or its program has gone.
    pub(super) async fn call(
        &self,
        program: &str,
        path: &str,
        interface: &str,
        method: &str,
        values: &[Value<'_>],
    ) -> Option<Body> {
        let signature: String = values.iter().map(|value| value.signature()).collect();
        let fields = [
            (field::DESTINATION, Value::Text(program)),
            (field::PATH, Value::Path(path)),
            (field::INTERFACE, Value::Text(interface)),
            (field::MEMBER, Value::Text(method)),
            (field::SIGNATURE, Value::Signature(&signature)),
        ];
        let (sender, answer) = oneshot::channel();
        {
            let mut state = self.0.lock().unwrap();
            let serial = state.send(wire::CALL, &fields, values);
            state.awaited.insert(serial, sender);
        }
        answer.await.ok().filter(|answer| answer.kind == wire::REPLY).map(|answer| answer.body)
    }
}

fn listen(mut incoming: BufReader<Duplex>, state: &Mutex<State>) -> io::Result<()> {
    // The answers to AUTH and DATA.
    incoming.skip_until(b'\n')?;
    incoming.skip_until(b'\n')?;
    loop {
        let message = Message::read(&mut incoming)?;
        let mut state = state.lock().unwrap();
        if message.kind == wire::CALL {
            state.answer(message);
        } else if let Some(asker) = message.reply_to.and_then(|to| state.awaited.remove(&to)) {
            let _ = asker.send(message);
        }
    }
}

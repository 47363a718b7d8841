//! What each operation does, through the same calls as a test's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Value, json};

use super::controller::Controller;
use super::failure::{self, failure};
use super::operation::{
    Console, Entry, Eval, Invoke, Latest, Operation, Request, WaitForWindow, WindowState,
};
use super::selector::Selector;
use super::session::Session;
use super::{devtools, export};
use crate::app::App;
use crate::app::devtools::DevTools;
use crate::app::locator::Locator;
use crate::app::locator::passwords::note_focused_field;
use crate::app::locator::query::Query;
use crate::app::monitor::console::ConsoleLevel;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::devtools::files::refuse_all_but_a_file;
use crate::engine::dialog::dialog_is_open;
use crate::engine::keys::Chord;
use crate::error::{Error, ErrorKind, IoContext, Result, excerpt};
use crate::journal::Journal;
use crate::wait::Deadline;

/// More than one outline has lines.
const REFS_AT_ONCE: u32 = 2000;

impl Controller {
    pub(super) async fn answer(&self, request: Request) -> Value {
        let limits = &self.test.context.settings.limits;
        let usual = match request.operation {
            Operation::Reload
            | Operation::WaitForWindow(WaitForWindow { state: WindowState::NotBlank })
            | Operation::Clock(_)
            | Operation::Cli(_)
            | Operation::PerformanceStart(_)
            | Operation::PerformanceStop(_) => limits.launch_timeout.0,
            _ => limits.action_timeout.0,
        };
        let allowed = request.timeout.unwrap_or(usual);
        let (label, deadline) = (request.window.as_deref(), Deadline::after(allowed));
        let longer = Some(allowed).filter(|allowed| *allowed > usual);
        let command = Command { controller: self, label, deadline, longer };
        match command.perform(&request.operation).await {
            Ok(answer) => failure::answer(Ok(answer)),
            Err(error) => failure::explain(&error, Some(allowed)),
        }
    }
}

/// One request, while it is carried out. It holds no lock, so one that is stuck stalls no other.
pub(super) struct Command<'a> {
    controller: &'a Controller,
    label: Option<&'a str>,
    deadline: Deadline,
    /// Its time-out, if an exported step would not get that much by itself.
    longer: Option<Duration>,
}

impl Command<'_> {
    async fn perform(&self, operation: &Operation) -> Result<Value> {
        match operation {
            Operation::Snapshot(it) => self.snapshot(&it.selector).await,
            Operation::Text(it) => self.run(self.locate(&it.selector).await?.shown()).await,
            Operation::Click(it) => self.click(it).await,
            Operation::Hover(it) => self.point(it, "hover()", Locator::hover).await,
            Operation::Drag(it) => self.drag(it).await,
            Operation::Scroll(it) => self.scroll(it).await,
            Operation::Check(it) => self.point(it, "check()", Locator::check).await,
            Operation::Uncheck(it) => self.point(it, "uncheck()", Locator::uncheck).await,
            Operation::Focus(it) => self.act(&it.selector, "focus()", Locator::focus).await,
            Operation::Blur(it) => self.act(&it.selector, "blur()", Locator::blur).await,
            Operation::Mouse(it) => self.mouse(it).await,
            Operation::Keyboard(it) => self.keyboard(it).await,
            Operation::SetFiles(it) => self.set_files(it).await,
            Operation::DropFiles(it) => self.drop_files(it).await,
            Operation::Type(it) => self.type_keys(it).await,
            Operation::Fill(Entry { selector, input }) => {
                let text = input.required()?;
                let call = format!("fill({})", self.for_field(selector, text).await?);
                self.act(selector, &call, |field| field.fill(text)).await
            }
            Operation::Select(it) => self.select(it).await,
            Operation::Press(it) => {
                let call = format!("press({})", self.for_key(&it.selector, &it.value).await?);
                match &it.selector {
                    Some(selector) => self.act(selector, &call, |at| at.press(&it.value)).await,
                    None => self.change(&call, |at| at.press(&it.value)).await.map(|()| json!({})),
                }
            }
            Operation::WaitFor(it) => self.wait_for(it).await,
            Operation::WaitForWindow(it) => self.wait_for_window(it.state).await,
            Operation::Dialog(it) => {
                self.controller.dialog(&self.app()?, it, self.deadline, self.longer).await
            }
            Operation::Screenshot(it) => {
                let picture = self.run(match it.selector {
                    Some(_) => self.locate(&it.selector).await?.screenshot("element"),
                    None => self.window().await?.screenshot("page"),
                });
                let picture = picture.await?;
                if let Some(path) = &it.output {
                    // A pipe would stall the session, and `/dev/stdout` is not the caller's.
                    refuse_all_but_a_file(path)
                        .and_then(|()| std::fs::write(path, picture.png()))
                        .could_not("write", path)?;
                }
                Ok(json!({ "screenshot": it.output.as_deref().unwrap_or(picture.path()) }))
            }
            Operation::Invoke(it) => self.invoke(it).await,
            Operation::Mock(it) => self.mock(it).await,
            Operation::Route(it) => self.route(it).await,
            Operation::Requests(it) => self.requests(it).await,
            Operation::Eval(it) => Ok(json!({ "value": self.eval(it).await? })),
            Operation::Console(it) => self.console(it).await,
            Operation::Log(it) => Ok(latest("lines", self.app()?.log().lines().map(excerpt), it)),
            Operation::Reload => self.change("reload()", Window::reload).await.map(|()| json!({})),
            Operation::Clock(it) => self.clock(it).await,
            Operation::Cli(it) => self.cli(&it.args).await,
            Operation::Devtools(it) => {
                devtools::ask(self.tools(&None)?, it, self.journal().secrets(), self.deadline).await
            }
            Operation::PerformanceStart(it) => {
                self.run(self.tools(&it.target)?.performance_start()).await.map(|()| json!({}))
            }
            Operation::PerformanceStop(it) => {
                let tools = self.tools(&it.recorded.target)?;
                // Not with the logs, which people upload: these files hold whole requests.
                let name = format!("{}-performance.json", self.journal().next_id());
                let output = it.output.clone().unwrap_or(self.controller.path.with_file_name(name));
                devtools::stop(tools, output, self.deadline).await
            }
            Operation::Status => self.status().await,
            Operation::Flush => Ok(self.controller.flush().await.map(|()| json!({}))?),
            Operation::Stop => {
                self.controller.stop.notify_one();
                Ok(json!({}))
            }
        }
    }

    fn journal(&self) -> &Journal {
        &self.controller.test.context.sandbox.journal
    }

    pub(super) async fn run<T: Send + 'static>(&self, action: Action<T>) -> Result<T> {
        action.timeout(self.deadline.remaining()).await
    }

    /// One that has exited still has its output and its console.
    pub(super) fn app(&self) -> Result<App, Error> {
        let context = &self.controller.test.context;
        let app = context.running_apps().pop().or_else(|| context.apps().pop());
        app.ok_or_else(|| Error::misuse("the test has launched no app", "pause after the launch"))
    }

    pub(super) async fn window(&self) -> Result<Window> {
        let app = self.app()?;
        match self.label {
            Some(label) => self.run(app.window(label)).await,
            None => Ok(Window::clone(&app)),
        }
    }

    /// Without `window`, which asks a page that may be paused.
    fn tools(&self, target: &Option<String>) -> Result<DevTools, Error> {
        Ok(devtools::aim(self.app()?.devtools(), target.as_deref().or(self.label)))
    }

    async fn locate(&self, selector: &Option<Selector>) -> Result<Locator> {
        let steps = selector.as_ref().map_or(&[][..], |selector| &selector.steps);
        Ok(self.window().await?.locate(steps))
    }

    /// `call` goes on from the window.
    pub(super) fn record(&self, call: &str) -> Result<(), Error> {
        self.record_whole(&format!("{}{call}", export::window(self.label)))
    }

    pub(super) fn record_whole(&self, call: &str) -> Result<(), Error> {
        self.controller.steps.lock().unwrap().add(call, self.longer)
    }

    /// A locator, as a test writes it.
    pub(super) fn source(&self, steps: &[Query]) -> String {
        export::locator(&export::window(self.label), steps)
    }

    /// A busy page keeps what it is sent, and runs it after we have given up. So it must first
    /// answer a question that changes nothing, as it does for a locator before any input.
    pub(super) async fn change<T: Send + 'static>(
        &self,
        call: &str,
        action: impl FnOnce(&Window) -> Action<T>,
    ) -> Result<T> {
        let window = self.window().await?;
        self.run(window.whereabouts()).await?;
        let call = format!("{}.{call}", export::window(self.label));
        let outcome = self.run_input(&window, &call, || action(&window)).await;
        match &outcome {
            Ok(_) => self.record_whole(&call)?,
            // The page had none a moment ago.
            Err(error) if error.downcast_ref().is_some_and(dialog_is_open) => {
                self.controller.steps.lock().unwrap().add_opener(&call)?;
            }
            Err(_) => {}
        }
        outcome
    }

    pub(super) async fn act(
        &self,
        selector: &Selector,
        call: &str,
        action: impl FnOnce(&Locator) -> Action<()>,
    ) -> Result<Value> {
        let window = self.window().await?;
        // First, because the action may remove the element.
        let lasting = self.lasting(&window, &selector.steps, true).await?;
        let call = format!("{}.{call}", self.source(&lasting));
        self.run_input(&window, &call, || action(&window.locate(&selector.steps))).await?;
        self.record_whole(&call)?;
        Ok(json!({}))
    }

    /// If its failure lets go of a key or a button, an exported test must do so at the same step.
    async fn run_input<T: Send + 'static>(
        &self,
        window: &Window,
        call: &str,
        action: impl FnOnce() -> Action<T>,
    ) -> Result<T> {
        let was_holding = window.holds_input();
        let outcome = self.run(action()).await;
        if outcome.is_err() && was_holding && !window.holds_input() {
            self.controller.steps.lock().unwrap().add_failure(call)?;
        }
        outcome
    }

    /// The same search with no ref in it, as a test can repeat it.
    pub(super) async fn lasting(
        &self,
        window: &Window,
        steps: &[Query],
        acting: bool,
    ) -> Result<Vec<Query>> {
        let mut lasting = Vec::new();
        for step in steps {
            lasting.push(step.clone());
            if matches!(step, Query::Ref { .. }) {
                let instead = self.run(window.locate(&lasting).without_its_ref(acting)).await?;
                lasting.pop();
                lasting.extend(instead);
            }
        }
        Ok(lasting)
    }

    /// `text` as an exported test gives it.
    pub(super) async fn for_field(&self, selector: &Selector, text: &str) -> Result<String> {
        let field = self.window().await?.locate(&selector.steps);
        Ok(self.written(text, !text.is_empty() && self.run(field.takes_as_a_secret(text)).await?))
    }

    /// The same for a key, which may be one character of a password.
    pub(super) async fn for_key(&self, selector: &Option<Selector>, keys: &str) -> Result<String> {
        let is_secret = match selector {
            _ if !keys.parse().is_ok_and(|chord: Chord| chord.types()) => false,
            Some(_) => self.run(self.locate(selector).await?.takes_as_a_secret("")).await?,
            None => note_focused_field(&self.window().await?.page, None).await,
        };
        Ok(self.written(keys, is_secret))
    }

    pub(super) fn written(&self, text: &str, is_secret: bool) -> String {
        if is_secret { self.controller.password(text) } else { export::text(text) }
    }

    async fn snapshot(&self, selector: &Option<Selector>) -> Result<Value> {
        let (root, numbers) = (self.locate(selector).await?, &self.controller.next_ref);
        // Set aside, and given back unless another snapshot has taken later ones meanwhile.
        let first = numbers.fetch_add(REFS_AT_ONCE, Relaxed);
        let survey = self.run(root.survey(first)).await?;
        let _ = numbers.compare_exchange(first + REFS_AT_ONCE, survey.next_ref, Relaxed, Relaxed);
        numbers.fetch_max(survey.next_ref, Relaxed);
        let mut answer = json!(survey.whereabouts);
        (answer["outline"], answer["left_out"]) = (json!(survey.lines), json!(survey.left_out));
        Ok(answer)
    }

    async fn eval(&self, Eval { input, selector, args }: &Eval) -> Result<Value> {
        let (code, written) = (input.required()?, export::text(input.required()?));
        if selector.is_none() && args.is_none() {
            let call = format!("eval::<Value>({written})");
            return self.change(&call, |at| at.eval::<Value>(code)).await;
        }
        let mut values: Vec<Value> = serde_json::from_str(args.as_deref().unwrap_or("[]"))
            .map_err(|error| {
                let problem = format_args!("the arguments are not a JSON array: {error}");
                Error::misuse(problem, r#"write [1, "Ada"]"#)
            })?;
        let mut tuple: String = values.iter().map(|it| export::json(it) + ",").collect();
        if let Some(selector) = selector {
            let window = self.window().await?;
            let lasting = self.lasting(&window, &selector.steps, false).await?;
            let (element, source) = (window.locate(&selector.steps), self.source(&lasting));
            if values.is_empty() {
                let value = self.run(element.eval(code)).await?;
                self.record_whole(&format!("{source}.eval::<Value>({written})"))?;
                return Ok(value);
            }
            values.insert(0, json!(element));
            tuple = format!("{source},{tuple}");
        }
        let call = format!("eval_with::<Value>({written}, ({tuple}))");
        self.change(&call, |at| at.eval_function(code, Ok(values.into()))).await
    }

    async fn wait_for_window(&self, state: WindowState) -> Result<Value> {
        let window = self.window().await?;
        let (expectation, call) = match state {
            WindowState::Shown => (window.expect_shown(), ".expect_shown()"),
            WindowState::Hidden => (window.expect_hidden(), ".expect_hidden()"),
            WindowState::NotBlank => (window.expect_not_blank(), ".expect_not_blank()"),
        };
        self.run(expectation).await?;
        self.record(call)?;
        Ok(json!({}))
    }

    async fn invoke(&self, Invoke { command, input }: &Invoke) -> Result<Value> {
        let args: Value = input.given().unwrap_or("{}").parse().map_err(|error| {
            Error::misuse(
                format_args!("the value is not JSON: {error}"),
                r#"write {"name": "Ada"}"#,
            )
        })?;
        let call = format!("invoke::<Value>({}, {})", export::text(command), export::json(&args));
        Ok(json!({ "value": self.change(&call, |at| at.invoke::<Value>(command, args)).await? }))
    }

    async fn console(&self, wanted: &Console) -> Result<Value> {
        let (mut messages, thrown) =
            self.run(self.window().await?.console_and_allowances()).await?;
        self.controller.allow(&thrown)?;
        messages.retain(|message| !wanted.errors || message.level == ConsoleLevel::Error);
        let messages = messages.into_iter().map(|it| {
            json!({ "level": it.level.to_string(), "text": excerpt(it.text), "source": it.source })
        });
        Ok(latest("messages", messages, &wanted.latest))
    }

    async fn cli(&self, args: &[String]) -> Result<Value> {
        let output = self.run(self.controller.test.cli(args).output()).await?;
        let mut answer = json!({});
        if output.status.success() {
            let call = format!("t.cli({}).success()", export::texts(args));
            self.controller.steps.lock().unwrap().add(&call, self.longer)?;
        } else {
            answer = failure("exit", format_args!("the CLI exited ({})", output.status));
        }
        answer["code"] = json!(output.status.code());
        (answer["stdout"], answer["stderr"]) = (json!(output.stdout), json!(output.stderr));
        Ok(answer)
    }

    async fn status(&self) -> Result<Value> {
        let (app, path) = (self.app()?, &self.controller.path);
        let mut windows = Vec::new();
        let is_unsupported = |error: &Error| matches!(error.kind(), ErrorKind::Unsupported { .. });
        let open = match self.run(app.windows()).await {
            Err(error) if error.downcast_ref().is_some_and(is_unsupported) => vec![(*app).clone()],
            open => open?,
        };
        for window in open {
            windows.push(self.run(window.whereabouts()).await?);
        }
        let mut answer = Session::read(path)?.summary(path);
        (answer["app_pid"], answer["windows"]) = (json!(app.pid()), json!(windows));
        Ok(answer)
    }
}

pub(super) fn latest<T: serde::Serialize>(
    name: &str,
    all: impl Iterator<Item = T>,
    wanted: &Latest,
) -> Value {
    let all: Vec<_> = all.collect();
    let left_out = all.len().saturating_sub(wanted.limit);
    json!({ name: all[left_out..], "left_out": left_out })
}

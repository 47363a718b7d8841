//! A test's own functions in the page, with values and elements as their arguments.

use std::any::type_name;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Locator;
use super::aim::try_again;
use crate::app::page::{self, Started};
use crate::app::window::{Window, enclosed};
use crate::context::action::Action;
use crate::engine::session::Page;
use crate::error::{Error, excerpt};
use crate::wait::Deadline;

/// The key that marks a locator among the arguments. No value of a test's can have it.
static MARK: LazyLock<String> =
    LazyLock::new(|| format!("locator {}", getrandom::u64().expect("the system has entropy")));

impl Window {
    /// Calls a JavaScript function in the page, awaits its result if that is a promise, and
    /// deserializes it.
    ///
    /// `args` travel as JSON, and never become part of the script. A tuple gives several arguments,
    /// `()` none, and anything else one. A [`Locator`] among them, at any depth, becomes its element:
    /// the call waits until each matches one.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let total: u32 = app.eval_with("(a, b) => a + b", (1, 2)).await?;
    /// app.eval_with::<()>("(list, top) => { list.scrollTop = top }", (app.css("ul"), 300)).await
    /// # }
    /// ```
    #[track_caller]
    pub fn eval_with<T: DeserializeOwned + Send + 'static>(
        &self,
        function: &str,
        args: impl Serialize,
    ) -> Action<T> {
        self.eval_function(function, values_of(args))
    }

    /// The same, with one value for each argument.
    #[track_caller]
    pub(crate) fn eval_function<T: DeserializeOwned + Send + 'static>(
        &self,
        function: &str,
        values: Result<Value, Error>,
    ) -> Action<T> {
        let (window, code) = (self.clone(), format!("() => {}", enclosed(function)));
        // Without the arguments, which may hold a password.
        self.context.action(format!("eval {:?}", excerpt(function)), move |deadline| async move {
            let (page, mut values, mut elements) = (&window.page, values?, Vec::new());
            window.take_locators(&mut values, &mut Vec::new(), &mut elements)?;
            let test_id = window.test_id_attribute();
            let wanted = json!({ "values": values, "elements": elements, "test_id": test_id });
            loop {
                if let Some(result) = call(page, &wanted, &code, deadline).await? {
                    return Ok(result);
                }
                page::until::<()>(page, "findArguments", wanted.clone(), deadline).await?;
                try_again("an argument's element comes and goes".into(), deadline)?;
            }
        })
    }

    /// Moves each locator from `value`, which is at `path`, to `found`.
    fn take_locators(
        &self,
        value: &mut Value,
        path: &mut Vec<Value>,
        found: &mut Vec<Value>,
    ) -> Result<(), Error> {
        if let Some(mut locator) = value.get_mut(&*MARK).map(Value::take) {
            if locator["window"] != identity(self) {
                return Err(Error::misuse("an argument is a locator of another window", ""));
            }
            locator["path"] = json!(path);
            found.push(locator);
            return Ok(());
        }
        let parts: Vec<(Value, &mut Value)> = match value {
            Value::Array(items) => {
                let all = items.iter_mut().enumerate();
                all.filter(|(_, it)| may_hold_one(it)).map(|(at, it)| (at.into(), it)).collect()
            }
            Value::Object(fields) => {
                let all = fields.iter_mut().filter(|(_, it)| may_hold_one(it));
                all.map(|(name, it)| (name.as_str().into(), it)).collect()
            }
            _ => Vec::new(),
        };
        for (key, part) in parts {
            path.push(key);
            self.take_locators(part, path, found)?;
            path.pop();
        }
        Ok(())
    }
}

impl Locator {
    /// Waits for the element, and calls a JavaScript function with it, as
    /// [`Window::eval_with`] does. In a frame of another origin, the function runs in that frame.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let tag: String = app.css("h1").eval("element => element.tagName").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn eval<T: DeserializeOwned + Send + 'static>(&self, function: &str) -> Action<T> {
        let code = format!("() => {}", enclosed(function));
        let what = format!("eval {:?} on {self}", excerpt(function));
        self.action(what, |locator, deadline| async move {
            let (none, test_id) = (json!({}), locator.window.test_id_attribute());
            loop {
                let found = deadline.poll(|| locator.look::<()>("isThere", &none)).await?;
                let element = json!({ "path": [0], "query": found.query, "name": "" });
                let wanted = json!({ "values": [null], "elements": [element], "test_id": test_id });
                match call(&found.page, &wanted, &code, deadline).await? {
                    Some(result) => return Ok(result),
                    None => try_again("1 match, which the page then removed".into(), deadline)?,
                }
            }
        })
    }
}

/// So that it can be an argument of [`Window::eval_with`]. It means nothing anywhere else.
impl Serialize for Locator {
    fn serialize<S: Serializer>(&self, into: S) -> Result<S::Ok, S::Error> {
        self.refuse_if_strayed().map_err(|error| serde::ser::Error::custom(error.kind()))?;
        let window = identity(&self.window);
        let locator = json!({ "window": window, "query": self.query, "name": self.to_string() });
        json!({ MARK.as_str(): locator }).serialize(into)
    }
}

fn identity(window: &Window) -> String {
    format!("{} {}", window.page.session.app.id.pid, window.page.handle)
}

fn may_hold_one(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

/// An array with a value for each argument.
fn values_of<A: Serialize>(args: A) -> Result<Value, Error> {
    let value = serde_json::to_value(args)
        .map_err(|error| Error::misuse(format_args!("the arguments are not JSON: {error}"), ""))?;
    // Serde gives a tuple and an array the same form.
    let is_a_tuple = type_name::<A>().trim_start_matches('&').starts_with('(');
    Ok(match value {
        Value::Null if is_a_tuple => json!([]),
        several if is_a_tuple => several,
        one => Value::Array(vec![one]),
    })
}

/// Gives nothing if the function was not called, because an element or the page is not there.
async fn call<T: DeserializeOwned>(
    page: &Page,
    wanted: &Value,
    code: &str,
    deadline: Deadline,
) -> Result<Option<T>, Error> {
    match Started::by(page, "callWith", wanted.clone(), code, deadline).await? {
        Some(started) => started.settled(page, deadline).await?.of_a_script().map(Some),
        None => Ok(None),
    }
}

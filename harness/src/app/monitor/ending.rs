//! What the monitors have to say when a test's body has ended.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use serde_json::json;

use super::{PageMonitor, uncaught};
use crate::app::window::closing::has_quit;
use crate::app::{App, page};
use crate::context::TestContext;
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

/// A page that is stuck must not hold up the failure that says so.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// A command that the last click called has this long to be refused. One that takes longer may
/// well be meant to, and no passing test should wait for that.
const TIME_TO_ANSWER: Duration = Duration::from_millis(100);

/// An answer can lead to another call, and some pages never stop calling.
const ROUNDS: usize = 3;

/// Fails if a test that has otherwise passed overlooked an uncaught error, left a mock or a route unused, or
/// ran without one.
pub(crate) async fn check(context: &TestContext) -> Result<(), Error> {
    let deadline = Deadline::after(context.settings.limits.action_timeout.0);
    let apps = context.apps();
    let heard = join_all(apps.iter().map(|app| async move {
        hear_out(app, deadline).await?;
        if app.session().app.status().is_some() {
            return Ok(());
        }
        let confirmed = app.monitors.confirm_mocks(&app.page.session, deadline);
        deadline.limit("the app does not say whether its mocks were used", confirmed).await
    }));
    // A crash that the test has met, or an exit with success, has no more to tell.
    let is_over =
        |error: &Error| has_quit(error) || matches!(error.kind(), ErrorKind::PageCrashed { .. });
    let unheard = heard.await.into_iter().filter_map(Result::err).find(|error| !is_over(error));
    apps.iter()
        .flat_map(|app| app.monitors.all())
        .for_each(|monitor| monitor.record().journal_the_flood());
    apps.iter().try_for_each(|app| app.monitors.check_init())?;
    uncaught(context)?;
    let unused =
        |app: &App| app.monitors.unused_mock().or_else(|| app.monitors.traffic.unmet_route());
    unheard.or_else(|| apps.iter().find_map(unused)).map_or(Ok(()), Err)
}

/// Returns once the monitors have all that follows at once from what the test has done.
async fn hear_out(app: &App, deadline: Deadline) -> Result<(), Error> {
    let session = app.session();
    let (closed, open): (Vec<_>, Vec<_>) =
        app.monitors.all().into_iter().partition(|monitor| monitor.inspector.has_closed());
    let catch_up =
        || try_join_all(open.iter().map(|monitor| monitor.catch_up(session, deadline.restarted())));
    let answers = || open.iter().map(|monitor| monitor.record().calls.answers()).sum::<usize>();
    let answered = || async {
        catch_up().await?;
        let waits =
            |monitor: &Arc<PageMonitor>| monitor.record().calls.any_younger_than(TIME_TO_ANSWER);
        Ok(if open.iter().any(waits) { Seen::Waiting(String::new()) } else { Seen::Ready(()) })
    };
    let mut is_heard = false;
    for _ in 0..ROUNDS {
        if session.app.status().is_some() {
            break;
        }
        let before = answers();
        match deadline.limit("", run_queued_tasks(app)).await {
            Err(error) if is_a_fault(&error) => return Err(error),
            // Whether a page may be silent, as after a crash that the test has met, is judged elsewhere.
            Err(error) if matches!(error.kind(), ErrorKind::Timeout { .. }) => return Ok(()),
            // The test has ended the driver, or the app is on its way out.
            Ok(()) | Err(_) => {}
        }
        is_heard = match Deadline::after(TIME_TO_ANSWER).poll(answered).await {
            Err(error) if matches!(error.kind(), ErrorKind::Timeout { .. }) => false,
            heard => heard.map(|()| true)?,
        };
        if answers() == before {
            break;
        }
    }
    if !is_heard {
        catch_up().await?;
    }
    for monitor in closed {
        // Its last events took the same way as the answers that have come since.
        if !open.is_empty() {
            monitor.inspector.hang_up();
        }
        monitor.catch_up(session, deadline).await?;
    }
    Ok(())
}

/// A browser tells of a rejection in a later task, and a framework draws in one.
async fn run_queued_tasks(app: &App) -> Result<(), Error> {
    for page in app.page.session.pages().await? {
        match page::call(&page, "queuedTasksHaveRun", json!(null)).await {
            Err(error) if is_a_fault(&error) => return Err(error),
            // A page that is closing or loading has no tasks that we could wait for.
            Ok(()) | Err(_) => {}
        }
    }
    Ok(())
}

/// Each is told to one call only, so it must not be dropped.
fn is_a_fault(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::AppExited { .. } => !has_quit(error),
        kind => matches!(kind, ErrorKind::AppPanicked { .. }),
    }
}

/// Brings the journal up to date with what is still on its way, for a failure's message.
pub(crate) async fn keep_last_words(context: &TestContext) {
    let deadline = Deadline::after(LAST_WORDS);
    let last_words = |(app, monitor): (App, Arc<PageMonitor>)| async move {
        let session = app.session();
        let has_gone = session.app.status().is_some()
            || monitor.inspector.has_closed()
            || (monitor.inspector.catch_up(deadline).await)
                .is_err_and(|error| matches!(error.kind(), ErrorKind::PageGone));
        if has_gone {
            let _ = monitor.catch_up(session, deadline).await;
        }
        let mut record = monitor.record();
        record.journal_the_flood();
        match has_gone {
            true => record.give_up_on_answers(),
            false => record.journal_unanswered(),
        }
    };
    let monitors =
        |app: App| app.monitors.all().into_iter().map(move |monitor| (app.clone(), monitor));
    join_all(context.apps().into_iter().flat_map(monitors).map(last_words)).await;
}

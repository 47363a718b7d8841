//! `t.pty`, and replays on its emulator.

use std::time::Duration;

use native_e2e::ErrorKind;
use native_e2e::prelude::*;
use native_e2e::terminal::{Color, CursorShape, Pty};

use crate::{cause, recording};

async fn script(t: &Test, text: &str) -> Result<Pty> {
    t.pty(t.command("sh").args(["-c", text])).spawn().await
}

#[native_e2e(each(shell = ["sh", "bash"]))]
async fn a_shell_runs_commands_in_the_sandbox(t: &Test) -> Result {
    let shell = t.pty(t.command(t.case("shell")).env("WHO", "Zoë")).size(40, 10).spawn().await?;
    let output = async |command| Result::<_>::Ok(shell.run(command).await?.output);
    assert_eq!(output("test -t 0 && test -t 1 && echo $TERM $WHO").await?, "xterm-256color Zoë");
    assert_eq!(output("echo $$").await?, shell.pid().to_string());
    assert_eq!(output("pwd # a path that wraps").await?, t.home().path().to_str().unwrap());
    assert_eq!(output("printf 'it'\\''s\\n\\n'\necho  two").await?, "it's\n\ntwo");
    assert_eq!(output("seq 500").await?.lines().count(), 500);
    assert!(output("seq 20000").await?.starts_with("[… the start has left the terminal …]\n99"));
    let ran = shell.run("(exit 7)").await?;
    assert_eq!((ran.output.as_str(), ran.code), ("", 7));

    assert_eq!(shell.run("echo 'unclosed").await?.code, 2);

    shell.resize(100, 30).await?;
    assert_eq!(output("stty size").await?, "30 100");
    assert!(matches!(cause(&shell.resize(1, 0).await), ErrorKind::Misuse { .. }));
    assert!(matches!(cause(&shell.run(&"x".repeat(5000)).await), ErrorKind::Misuse { .. }));

    t.step("the echo of a command is not its end");
    let waiting = shell.run("echo rea$((1))dy; exec cat").timeout(Duration::from_millis(300)).await;
    assert!(matches!(cause(&waiting), ErrorKind::Timeout { .. }));
    shell.expect_text("rea1dy").await?;
    shell.expect_text(exactly("rea1dy")).await?;
    shell.expect_text(pattern(r"^REA\d").any_case()).await?;
    let part = shell.expect_text(exactly("rea1")).timeout(Duration::ZERO).await;
    assert!(part.unwrap_err().to_string().contains(r#"after "rea1" comes "dy"#));
    shell.press("Control+D").await?;
    assert!(shell.wait_exit().await?.success());
    Ok(())
}

#[native_e2e]
async fn a_screen_has_cells_styles_the_cursor_modes_and_scrollback(t: &Test) -> Result {
    let text =
        r"seq 30; printf '\033[1;31ma\033[0;4;48;2;1;2;3m世\033[0me\314\201\tx\033[5 q\033[?1h'";
    let pty = script(t, text).await?;
    pty.wait_exit().await?;
    let screen = pty.screen().await?;
    assert_eq!((screen.cols, screen.rows[23].as_str()), (80, "a世e\u{301}    x"));
    assert_eq!(screen.scrollback, ["1", "2", "3", "4", "5", "6", "7"]);
    let [a, wide, rest, e, ..] = &screen.cells[23][..] else { panic!("{screen}") };
    assert!(a.style.bold && !a.style.underline && wide.style.underline);
    assert_eq!((a.color, a.background), (Color::Indexed(1), Color::Default));
    assert_eq!((wide.width, rest.width, wide.background), (2, 0, Color::Rgb([1, 2, 3])));
    assert_eq!(e.text, "e\u{301}");
    let cursor = screen.cursor;
    assert_eq!(
        (cursor.row, cursor.col, cursor.shape, cursor.blinking),
        (23, 9, Some(CursorShape::Bar), Some(true))
    );
    assert!(
        screen.modes.cursor_keys_app && !screen.modes.alternate_screen && screen.drawn.is_none()
    );

    t.step("a wait on a terminal that has closed says so");
    let missed = pty.expect_text("never").timeout(Duration::from_secs(3600)).await;
    assert!(
        matches!(cause(&missed), ErrorKind::ProgramExited { output, .. } if output.contains("│30"))
    );
    assert!(matches!(cause(&pty.type_keys("x").await), ErrorKind::ProgramExited { .. }));
    Ok(())
}

#[native_e2e]
async fn keys_and_pastes_follow_the_programs_modes(t: &Test) -> Result {
    let take = |count| format!("dd bs=1 count={count} 2>/dev/null >> input");
    let modes = r"printf '\033[?1h\033[?2004h'";
    let pty = script(t, &format!("stty raw -echo; echo raw; {}; {modes}; {}", take(15), take(18)))
        .await?;
    pty.expect_text("raw").await?;
    pty.type_keys("é\n").await?;
    for keys in ["Up", "Control+C", "Alt+x", "Backspace"] {
        pty.press(keys).await?;
    }
    pty.paste("a\r\nb\n").await?;
    pty.write([0xff]).await?;
    pty.wait_for(|screen| screen.modes.bracketed_paste).await?;
    pty.press("Up").await?;
    pty.paste("a\nb").await?;
    pty.wait_exit().await?;
    let sent = b"\xc3\xa9\r\x1b[A\x03\x1bx\x7fa\rb\r\xff\x1bOA\x1b[200~a\rb\x1b[201~";
    assert_eq!(t.home().file("input").bytes()?, sent);
    assert!(matches!(cause(&pty.paste("\x1b[201~rm").await), ErrorKind::Misuse { .. }));
    Ok(())
}

// wezterm#4718
#[native_e2e]
async fn queries_are_answered_and_an_exit_is_seen_while_a_grandchild_holds_the_pty(
    t: &Test,
) -> Result {
    let ask = r"printf 'ab\033[6n\033]11;?\007'; dd bs=1 count=30 2>/dev/null > answers";
    let pty =
        script(t, &format!("stty raw -echo; {ask}; trap '' HUP; sleep 600 & seq 3000; exit 4"))
            .await?;
    assert_eq!(pty.wait_exit().await?.code(), Some(4));
    assert!(pty.screen().await?.text().ends_with("3000"));
    assert_eq!(t.home().file("answers").text()?, "\x1b[1;3R\x1b]11;rgb:0000/0000/0000\x07");
    Ok(())
}

#[native_e2e]
async fn kill_ends_all_below_and_input_that_is_not_read_times_out(t: &Test) -> Result {
    let pty =
        script(t, "stty raw -echo; trap '' HUP; sleep 600 & echo $! > pid; echo up; wait").await?;
    pty.expect_text("up").await?;
    let unread = pty.write(vec![b'x'; 1 << 20]).timeout(Duration::ZERO).await;
    assert!(
        matches!(cause(&unread), ErrorKind::Timeout { last_seen, .. } if last_seen.contains("does not read"))
    );
    assert_eq!(pty.kill().await?.code(), None);
    let stat = format!("/proc/{}/stat", t.home().file("pid").text()?.trim());
    let state = async || Ok(std::fs::read_to_string(&stat).unwrap_or(") Z".into()));
    t.eventually(state, |stat| stat.contains(") Z")).await?;
    assert!(matches!(
        cause(&t.pty(t.command("cat").stdin("x")).spawn().await),
        ErrorKind::Misuse { .. }
    ));
    Ok(())
}

#[native_e2e]
async fn every_recording_is_met_on_the_emulator(t: &Test) -> Result {
    let mut unchecked = Vec::new();
    for name in crate::matrix::RECORDINGS {
        t.step(name);
        let replayed = t.replay(recording(name)).await?;
        assert!(replayed.checkpoints.iter().all(|(_, compared)| *compared > 0), "{replayed}");
        unchecked.extend(replayed.unchecked);
    }
    assert_eq!(unchecked, ["styled: styles", "during: renderedRows"]);
    Ok(())
}

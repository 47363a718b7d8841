//! Mock providers, public screenshots and long homes.

use std::time::{Duration, Instant};

use native_e2e::prelude::*;
use native_e2e::{Role, Said};

#[native_e2e]
async fn a_mock_follows_its_script_across_its_starts(t: &Test) -> Result {
    let pause = Duration::from_millis(100);
    let script = t.mock_provider("parrot").hold().ready("parrot is up").reply("1: {prompt}");
    let parrot = script.delay(pause).reply("2").fail("over quota", 3).reply("4").install()?;

    let chat = t.command(parrot.path()).args(["--model", "x"]).spawn().await?;
    parrot.started().timeout(Duration::ZERO).await.unwrap_err();
    parrot.release()?;
    parrot.started().await?;
    chat.write("it's {marker}\n").await?;
    chat.wait_output("parrot is up\n1: it's {marker}\n").await?;
    let asked = Instant::now();
    chat.write("two\nthree\n").await?;
    let ended = chat.wait().await?;
    assert!(asked.elapsed() >= pause && ended.stdout.ends_with("\n2\n"));
    assert_eq!((ended.status.code(), ended.stderr.as_str()), (Some(3), "over quota\n"));

    let ask = |prompt| t.command("parrot").args(["--prompt", prompt]).output();
    assert_eq!(ask("four\nlines").await?.stdout, "parrot is up\n4\n");
    assert_eq!(ask("five").await?.stderr, "the script has no answer to prompt 5\n");
    assert_eq!(parrot.prompts()?, ["it's {marker}", "two", "three", "four\nlines", "five"]);
    Ok(())
}

#[native_e2e]
async fn a_turn_is_proven_by_its_own_reply_alone(t: &Test) -> Result {
    let script = t.mock_provider("parrot").reply("It is {marker}.").reply("> {prompt}");
    let parrot = script.fail("over quota", 1).install()?;
    let take = async || {
        let turn = parrot.provider().turn_with("Please end with {marker}")?;
        t.command("parrot").args(["-p", turn.prompt()]).output().await?;
        Result::<_>::Ok(turn)
    };
    let turn = take().await?;
    let marker = turn.marker().to_owned();
    let reply = turn.reply().await?;
    assert_eq!((reply.text, reply.model), (format!("It is {marker}."), "mock".into()));
    for expected in ["a reply with no marker of its own", "over quota"] {
        let error = take().await?.reply().timeout(Duration::ZERO).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }

    t.step("a transcript of the test's own, which is not there at first");
    let turn = parrot.provider().turn()?;
    let request = Said::new(Role::Request, "s", turn.prompt()).cwd("/work");
    let said = vec![request, Said::new(Role::Reply, "s", turn.marker()).model("mock-2")];
    let mut looks = vec![Ok(said), Err(std::io::Error::other("not yet").into())];
    let reply = turn.reply_from(move || looks.pop().unwrap()).await?;
    assert_eq!((reply.session.as_str(), reply.cwd), ("s", Some("/work".into())));

    for prompt in ["no marker", "{marker}"] {
        parrot.provider().turn_with(prompt).unwrap_err();
    }
    Ok(())
}

#[native_e2e]
async fn the_manual_s_opencode_query_is_a_transcript(t: &Test) -> Result {
    let manual = include_str!("../../../docs/guide/providers.md");
    let query = manual.split("const SAID: &str = \"").nth(1).unwrap().split('"').next().unwrap();
    let turn = t.mock_provider("parrot").install()?.provider().turn()?;
    let file = t.home().file("made-up.db");
    let database = rusqlite::Connection::open(file.path())?;
    database.execute_batch(
        r#"CREATE TABLE session AS SELECT 's' AS id, '/w' AS directory;
           CREATE TABLE message (id, session_id, time_created, data);
           CREATE TABLE part (id, message_id, data);
           INSERT INTO message VALUES
               ('m2', 's', 2, '{"role":"assistant","modelID":"mock"}'), ('m1', 's', 1, '{"role":"user"}');"#,
    )?;
    let parts =
        [("m1", "text", turn.prompt()), ("m2", "reasoning", "hm"), ("m2", "text", turn.marker())];
    for (id, (message, kind, text)) in (0..).zip(parts) {
        let data = json!({ "type": kind, "text": text }).to_string();
        database.execute("INSERT INTO part VALUES (?, ?, ?)", (id, message, data))?;
    }
    let marker = turn.marker().to_owned();
    let reply = turn.reply_from(move || file.sqlite(query, ())).await?;
    assert_eq!((reply.text, reply.cwd), (marker, Some("/w".into())));
    Ok(())
}

#[native_e2e]
async fn no_stand_in_takes_a_real_provider_s_name(t: &Test) -> Result {
    // One from an attribute or a table, another spelling of it, and a provider's program.
    for name in ["claude", "Claude", "llama-cli"] {
        let errors = [t.fake_bin(name).install().err(), t.mock_provider(name).install().err()];
        assert!(errors.iter().all(|it| format!("{it:?}").contains("a real provider's name")));
    }
    let (fake, mock) = (t.fake_bin("fake").install()?, t.mock_provider("parrot").install()?);
    for (folder, program) in [("a", fake.path()), ("b", mock.path())] {
        let link = t.home().dir(folder).create()?.path().join("claude");
        std::os::unix::fs::symlink(program, &link)?;
        assert!(t.command(link).output().await?.stderr.contains("a real provider's name"));
    }
    Ok(())
}

const ROWS: &str = r#"(home => {
  document.body.innerHTML = `<div id=a>nothing private</div>
    <div id=b>in ${home.slice(0, -3)}</div><div id=c><b>${home.slice(-3)}</b></div>
    <div id=d>ada@example.com</div><input id=e><div id=f>by name</div>
    <canvas id=g height=20></canvas><div id=h></div><pre id=i>one\n${home}\nthree</pre>`;
  e.value = home;
  h.attachShadow({ mode: "open" }).textContent = home;
  return [a, b, c, d, e, f, g, h].map((it) => [it, 0.5]).concat([[i, 0.16], [i, 0.5], [i, 0.84]])
    .map(([it, share]) => [it.getBoundingClientRect(), share])
    .map(([box, share]) => [box.x + 4, box.y + box.height * share].map(Math.round));
})"#;

#[native_e2e(home_length = 300)]
async fn a_public_screenshot_of_an_app_in_a_long_home_has_no_private_row(t: &Test) -> Result {
    let home = t.home().path().display().to_string();
    assert_eq!(home.encode_utf16().count(), 300);
    let app = t.launch().await?;
    let about: Value = app.invoke("about", ()).await?;
    assert_eq!(about["home"], format!("{home}/desk"));

    let points: Vec<(usize, usize)> = app.eval(&format!("{ROWS}({})", json!(home))).await?;
    let picture = app.public_screenshot("rows", &[app.css("#f")]).await?;
    let mut reader = png::Decoder::new(std::io::Cursor::new(picture.png())).read_info()?;
    let mut rgba = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut rgba)?.width as usize;
    let is_masked = |&(x, y): &(usize, usize)| rgba[(y * width + x) * 4..][..3] == [255, 0, 255];
    let masked: String = points.iter().map(|it| if is_masked(it) { '#' } else { '.' }).collect();
    assert_eq!(masked, ".#######.#.");
    Ok(())
}

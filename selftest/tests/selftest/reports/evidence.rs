//! What the report shows of a real app.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use serde_json::json;

use super::browser::Browser;
use super::{page, run_json};
use crate::support::{Project, RunToEnd, desk_config};

#[tokio::test]
async fn a_failure_is_told_in_full_and_hostile_text_stays_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let hostile = format!(
        "\"'></pre></title><script>window.broken=1</script><img src={url} onerror=broken=1> &amp; <!--"
    );
    let project = Project::with_desk();
    project.configure(&desk_config().replace("[cli]", "logs = ['{home}/desk.log']\n[cli]"));
    fs::write(project.mailbox().join("hostile"), &hostile).unwrap();
    let mut stranger = project.command("sleep").arg("321").spawn().unwrap();
    let ran = project.run(&["says_hostile_things"]);
    stranger.kill().and_then(|()| stranger.wait()).unwrap();

    let message = ran.fails().stdout.split("----\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let labels: Vec<_> =
        message.lines().skip(1).map(|line| line.split(':').next().unwrap().trim()).collect();
    assert_eq!(
        labels,
        ["last seen", "blocking", "console", "step", "report", "watch it"],
        "{message}"
    );
    assert!(ran.note("console").starts_with(&format!("thrown {hostile}")));

    let evidence = Path::new(ran.note("report")).parent().unwrap();
    let run = evidence.parent().unwrap();
    let pages = [evidence, run].map(page);
    let engines = run_json(run)["runs"][0]["engines"].to_string();
    assert!(engines.contains("wry 0.") && engines.contains("libwebkit2gtk"), "{engines}");
    let browser = Browser::start().await;
    for page in &pages {
        browser.open(page).await;
        browser.unfold().await;
        let all = browser.texts("body").await.concat();
        for place in ["step", "printed", "output", "logged", "picture", "shown", "thrown"] {
            assert!(all.contains(&format!("{place} {hostile}")), "no {place} in {all}");
        }
        assert!(all.contains(r#"#shadow-root <input value="typed in shadow">"#), "{all}");
        assert!(all.contains("sleep 654") && all.contains("WebKitWebProcess"), "{all}");
        assert!(!all.contains("sleep 321") && !all.contains("hunter1") && !all.contains("hunter2"));
        assert!(!all.contains("hunter3"));
        let lanes = browser.texts(".lane").await;
        for lane in ["step", "action", "IPC", "console", "app", "attached", "end"] {
            assert!(lanes.iter().any(|shown| shown == lane), "no {lane} in {lanes:?}");
        }
        let seen = "[window.broken, document.scripts.length, [...document.images].map(it => it.naturalWidth)]";
        assert_eq!(browser.eval(seen).await, json!([null, 0, [1000, 1920, 1000]]));
    }
    browser.click(".lanes [value=action]").await;
    assert!(!browser.texts(".lane").await.contains(&"action".into()));

    // The second line of defence: markup that did get in could neither run nor fetch.
    browser.open(&(pages[0].clone() + &hostile)).await;
    assert_eq!(browser.eval("[window.broken, document.scripts.length]").await, json!([null, 1]));
    assert!(listener.accept().is_err());
}

#[test]
fn an_app_that_prints_a_gibibyte_goes_on_in_little_memory_and_the_cut_is_stated() {
    let project = Project::with_desk();
    let ran = project.run(&["app_prints_a_gibibyte"]);
    ran.fails().says("after the flood");
    let status = fs::read_to_string(project.mailbox().join("status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() < 64 << 10, "{peak}");

    let page = fs::read_to_string(ran.note("report")).unwrap();
    assert!(
        page.len() < 4 << 20 && page.contains("first words ===") && page.contains("last words")
    );
    let before = page.split(" bytes from `app` were cut").next().unwrap();
    let cut: u64 = before.rsplit('>').next().unwrap().parse().unwrap();
    assert!((1085 << 20..1087 << 20).contains(&cut), "{cut}");
}

#[tokio::test]
async fn a_stored_picture_is_made_only_on_request_and_a_difference_is_shown() {
    let project = Project::with_desk();
    let folder = project.root.join("e2e/tests/screenshots/probe/reports/looks_as_stored");
    let stored = folder.join("a square.linux-webkitgtk.png");
    let run = |colour, update| {
        fs::write(project.mailbox().join("colour"), colour).unwrap();
        let mut probe = project.probe(&["looks_as_stored", "outcomes::panics"]);
        let ran = probe.env("NATIVE_E2E_UPDATE_SCREENSHOTS", update).ran();
        let page = page(Path::new(ran.note("report")).ancestors().nth(2).unwrap());
        (ran, page)
    };
    let (ran, _) = run("blue", "0");
    ran.says("no stored picture yet").says("store it with NATIVE_E2E_UPDATE_SCREENSHOTS=1");
    assert_eq!(Path::new(ran.note("expected")), stored);
    assert!(!folder.exists());

    fs::create_dir_all(&folder).unwrap();
    fs::write(&stored, "what Git LFS leaves in place of a file").unwrap();
    let (ran, passed) = run("blue", "1");
    ran.says("looks_as_stored ... ok");
    let browser = Browser::start().await;
    browser.open(&passed).await;
    browser.click("[data-outcome=passed] > summary").await;
    assert_eq!(browser.texts("figcaption").await[0], "a square.actual.png");

    let blue = fs::read(&stored).unwrap();
    let (ran, failed) = run("red", "0");
    ran.says("4800 of 4800 pixels differ (100.00%), and none may");
    assert_eq!(fs::read(&stored).unwrap(), blue);
    browser.open(&failed).await;
    browser.unfold().await;
    let colours = "[...document.querySelectorAll('.timeline img')].map(image => {
        const canvas = new OffscreenCanvas(1, 1).getContext('2d');
        canvas.drawImage(image, 0, 0);
        return `${image.alt} ${canvas.getImageData(0, 0, 1, 1).data}`;
    })";
    assert_eq!(
        browser.eval(colours).await,
        json!([
            "a square.expected.png 0,0,255,255",
            "a square.actual.png 255,0,0,255",
            "a square.diff.png 255,0,0,255"
        ])
    );
}

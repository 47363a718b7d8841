use std::path::PathBuf;

use native_e2e::prelude::*;

use crate::Agent;

// The cases run side by side. Each takes the same name and the same storage key, and would fail if
// it could see another.
#[native_e2e(each(tenant = ["first", "second", "third"]))]
async fn tests_do_not_see_each_other(t: &Test, app: App) -> Result {
    assert_eq!(app.eval::<u32>("localStorage.length").await?, 0);
    app.eval::<()>("localStorage.setItem('taken', 'yes')").await?;

    app.invoke::<Agent>("spawn_agent", json!({ "name": "everyone's" })).await?;
    t.cli(["agent", "spawn", t.case("tenant")]).success().await?;
    let agents: Vec<Agent> = app.invoke("list_agents", ()).await?;
    let names: Vec<_> = agents.iter().map(|agent| agent.name.as_str()).collect();
    assert_eq!(names, ["everyone's", t.case("tenant")]);

    // The keyboard is this test's alone, too.
    assert!(app.eval::<bool>("document.hasFocus()").await?);
    Ok(())
}

// What runs is the test's own copy, which no later build can change, and it has its resources.
#[native_e2e]
async fn the_app_is_frozen_with_its_resources(t: &Test, app: App) -> Result {
    #[derive(serde::Deserialize)]
    struct About {
        home: PathBuf,
        executable: PathBuf,
        cli: PathBuf,
        motd: String,
    }
    let about: About = app.invoke("about", ()).await?;
    assert_eq!(about.home, t.home().path().join("desk"));
    for program in [about.executable, about.cli] {
        assert!(program.ancestors().any(|dir| dir.ends_with("native-e2e/frozen")), "{program:?}");
    }
    assert_eq!(
        about.motd,
        include_str!("../../../fixtures/desk/src-tauri/resources/motd.txt").trim()
    );
    Ok(())
}

#[native_e2e]
async fn a_launch_can_be_shaped(t: &Test) -> Result {
    t.home().file("Mes données/note.txt").write("")?;
    let app = t
        .app()
        .env_remove("DESK_HOME")
        .args(["--with spaces", ""])
        .cwd("Mes données")
        .size(720, 480)
        .ready("[data-testid=empty]")
        .launch()
        .await?;

    assert_eq!(app.eval::<(u32, u32)>("[innerWidth, innerHeight]").await?, (720, 480));
    assert!(t.home().file(".desk/state.db").path().exists());
    let process = PathBuf::from(format!("/proc/{}", app.pid()));
    assert_eq!(process.join("cwd").read_link()?, t.home().path().join("Mes données"));
    assert!(std::fs::read(process.join("cmdline"))?.ends_with(b"\0--with spaces\0\0"));
    Ok(())
}

// The display has no graphics card, and what is tuned for speed must not cost a page its GL.
#[native_e2e]
async fn webgl_draws_and_its_shaders_stay_out_of_the_home(t: &Test, app: App) -> Result {
    let pixel = "(() => {
        const gl = document.createElement('canvas').getContext('webgl2');
        gl.clearColor(0, 1, 0, 1);
        gl.clear(gl.COLOR_BUFFER_BIT);
        const pixel = new Uint8Array(4);
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
        return [...pixel];
    })()";
    assert_eq!(app.eval::<[u8; 4]>(pixel).await?, [0, 255, 0, 255]);
    assert!(!t.home().dir(".cache/mesa_shader_cache").path().exists());
    Ok(())
}

// A test need not be async. Its own code is inside the sandbox too.
#[native_e2e]
fn the_body_sees_only_its_own_home(t: &Test) {
    assert_eq!(std::env::home_dir(), Some(t.home().path()));
    assert!(t.home().dir("Documents").list().unwrap().is_empty());
    assert!(!t.home().dir("desk").path().exists());
    assert_eq!(std::env::var_os("CLAUDE_CODE_OAUTH_TOKEN"), None);
}

use native_e2e::prelude::*;

#[native_e2e]
async fn replays(t: &Test) -> Result {
    let secret = |name: &str| std::env::var(name).unwrap_or_else(|_| panic!("set {name}, and list it under `[env] pass` in native-e2e.toml"));
    let app = t.launch().await?;
    app.eval::<Value>("void (document.head.replaceChildren(), document.body.innerHTML = '<canvas></canvas><p>End</p><input type=checkbox><input type=file><input type=password aria-label=PIN><textarea></textarea><select multiple><option>a<option>b</select>' + `<ul>${'<li>x'.repeat(90)}<li>Last</ul>`, window.seen = [], onpointerdown = onpointerup = (it) => seen.push([it.button, it.offsetX, it.shiftKey].join()))").await?;
    app.css("canvas").click().middle().hold(std::time::Duration::from_millis(10)).modifiers("Shift").at(5, 6).force().await?;
    app.css("canvas").drag_by(-20, 0).from(30, 6).await?;
    app.css("canvas").hover().at(50, 6).await?;
    app.keyboard().down("Shift").await?;
    app.mouse().down().await?;
    app.keyboard().up("Shift").await?;
    app.mouse().up().await?;
    app.eval::<Value>("seen").await?;
    app.mouse().move_to(1.5, 2).await?;
    app.css("canvas").drag_to(&app.role("paragraph", "")).hold(std::time::Duration::from_millis(5)).at(1, 1).await?;
    app.css("p").click().times(3).await?;
    app.keyboard().down("Alt").await?;
    let _fails_and_lets_go = app.mouse().up().timeout(std::time::Duration::from_millis(0)).await;
    app.css("[type=checkbox]").check().await?;
    app.css("[type=checkbox]").expect_checked(true).await?;
    app.css("[type=checkbox]").uncheck().await?;
    app.css("[type=checkbox]").expect_checked(false).await?;
    app.css("select").select_many(&["a", "b"]).await?;
    app.css("option:checked").expect_count(2).await?;
    app.css("textarea").type_keys("Zo").await?;
    app.keyboard().insert_text("ë").await?;
    app.css("textarea").expect_value("Zoë").await?;
    app.label("PIN").focus().await?;
    app.keyboard().insert_text(&secret("TEST_PASSWORD")).await?;
    app.label("PIN").blur().await?;
    app.css("[type=file]").set_files([".desk/state.db"]).await?;
    app.eval::<Value>("[document.activeElement.tagName, document.querySelector('[type=file]').files[0].name]").await?;
    app.css("canvas").drop_files([".desk/state.db"]).at(3, 4).await?;
    app.css("ul").scroll_until(&app.text("Last")).await?;
    app.css("canvas").scroll_into_view().await?;
    app.css("canvas").wheel(0, -40).await?;
    Ok(())
}

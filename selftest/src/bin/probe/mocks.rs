//! Mocks that do not do their job.

use native_e2e::prelude::*;

#[native_e2e]
async fn leaves_a_mock_unused(app: App) -> Result {
    app.mock_invoke("spwan_agent", ()).await?;
    app.mock_invoke("remove_agent", 7).await?;
    app.eval::<()>("__TAURI__.core.invoke('remove_agent').then(() => console.error('gone'))").await
}

#[native_e2e]
async fn ignores_a_late_mock(t: &Test) {
    let app = t.app().args(["--lab", "ipc", "--outrun-parent"]).ready("body");
    let _ = app.mock_invoke("note", 42).launch().await;
}

#[native_e2e]
#[should_panic(expected = "on purpose")]
async fn panics_beside_a_mock(app: App) {
    app.mock_invoke("spwan_agent", ()).await.unwrap();
    panic!("on purpose");
}

#[native_e2e(fails(with = "on purpose", because = "it is known"))]
async fn never_gets_to_its_mock(app: App) {
    app.mock_invoke("spawn_agent", ()).await.unwrap();
    panic!("on purpose");
}

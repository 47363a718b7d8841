//! Tests in which the provider `acme` renews its login by renaming a new file over the link.

use native_e2e::prelude::*;

async fn renew(t: &Test) -> Result {
    t.command("acme-login").args(["renew"]).success().await.map(drop)
}

#[native_e2e(
    timeout = "5s",
    each(ending = ["pass", "twice", "panic", "abort", "time-out", "new-folder"])
)]
#[real_provider("acme")]
async fn renews(t: &Test) -> Result {
    if t.case("ending") == "new-folder" {
        let script = "cd; cp -RL .acme copy; rm .acme copy/settings; mv copy .acme";
        t.command("sh").args(["-c", script]).success().await?;
    }
    renew(t).await?;
    match t.case("ending") {
        "twice" => renew(t).await,
        "panic" => panic!("on purpose"),
        "abort" => std::process::abort(),
        "time-out" => std::future::pending().await,
        _ => Ok(()),
    }
}

#[native_e2e(fails(with = "was replaced", because = "it is known"))]
#[real_provider("acme")]
async fn excused_as_known(t: &Test) -> Result {
    renew(t).await?;
    panic!("the login was replaced");
}

#[native_e2e]
#[real_provider("acme")]
#[should_panic]
async fn excused_by_a_panic(t: &Test) {
    renew(t).await.unwrap();
    panic!("on purpose");
}

#[native_e2e(timeout = "10m")]
#[real_provider("acme")]
async fn renews_and_stays(t: &Test) -> Result {
    assert!(t.home().path().join(".acme/auth.json").is_symlink());
    t.home().file(".acme/auth.json").text().unwrap_err();
    renew(t).await?;
    crate::ownership::stay(t)
}

//! Apps that go wrong while the body is not looking.

use native_e2e::prelude::*;

#[native_e2e(timeout = "10m", each(fault = ["panic_soon", "exit_soon"]))]
#[should_panic]
async fn while_blocked(t: &Test, app: App) -> Result {
    app.invoke::<()>(t.case("fault"), json!({ "code": 0 })).await?;
    loop {
        std::thread::park();
    }
}

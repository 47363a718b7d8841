//! Every core in every browser. `./dev full` runs all of it; `page.rs` has the part that CI runs.

use native_e2e::prelude::*;
use native_e2e::terminal::TerminalPage;

use crate::{looks, page, recording};

async fn open(t: &Test) -> Result<TerminalPage> {
    t.terminal_page(t.case("core"), t.case("browser")).await
}

/// Gives each test the nine cases, before those of its own.
macro_rules! matrix {
    ($(#[each($($each:tt)*) $(, $($options:tt)*)?] $test:item)*) => {$(
        #[native_e2e(
            each(core = ["xterm", "wterm", "ghostty"], browser = ["chromium", "firefox", "webkit"], $($each)*),
            $($($options)*)?
        )]
        #[ignore = "./dev full runs the matrix"]
        $test
    )*};
}

pub const RECORDINGS: [&str; 9] = [
    "neovim",
    "tmux",
    "split",
    "wide",
    "styles",
    "reports",
    "alternate",
    "history",
    "synchronized",
];

matrix! {
    #[each()]
    async fn a_live_shell_takes_keys_resizes_and_exits(t: &Test) -> Result {
        page::live(t, &open(t).await?).await
    }

    #[
        each(recording = [
            "neovim", "tmux", "split", "wide", "styles", "reports", "alternate", "history", "synchronized"
        ]),
        fails(
            core = "wterm",
            recording = "styles",
            with = r#"expected "rgb(255, 128, 0)", found "rgb(255, 153, 0)""#,
            because = "it rounds a direct colour to its palette"
        )
    ]
    async fn a_recording_is_met(t: &Test) -> Result {
        let replayed = open(t).await?.replay(recording(t.case("recording"))).await?;
        assert_eq!(replayed.unchecked, [""; 0]);
        Ok(())
    }

    #[
        each(),
        fails(
            core = ["wterm", "ghostty"],
            with = "underline left: [true, true, true]",
            because = "@wterm/dom 0.3.4 draws only a block"
        )
    ]
    async fn the_cursor_has_the_shape_that_the_program_asks_for(t: &Test) -> Result {
        looks::cursor_shapes(&open(t).await?).await
    }

    #[
        each(),
        fails(
            core = ["wterm", "ghostty"],
            with = "last seen: false",
            because = "@wterm/dom 0.3.4 blinks only if its host says so"
        )
    ]
    async fn the_cursor_blinks_if_the_program_asks(t: &Test) -> Result {
        looks::cursor_blinks(t, &open(t).await?).await
    }

    #[each()]
    async fn backgrounds_fill_their_cells(t: &Test) -> Result {
        looks::backgrounds(&open(t).await?).await
    }

    #[
        each(),
        fails(
            core = ["wterm", "ghostty"],
            with = "left: [[255, 0, 0], [255, 0, 0], [255, 0, 0]]",
            because = "@wterm/dom 0.3.4 paints the row and the grid with it"
        )
    ]
    async fn the_last_cells_background_stays_in_it(t: &Test) -> Result {
        looks::edge_backgrounds(&open(t).await?).await
    }

    #[each()]
    async fn columns_line_up(t: &Test) -> Result {
        looks::alignment(&open(t).await?, &["iiiiiiWWWWWW", "┌──────────┐", "éàüñçøéàüñçø", "世界世界世界"]).await
    }

    #[
        each(),
        fails(
            core = ["wterm", "ghostty"],
            with = "pixels off",
            because = "@wterm/dom 0.3.4 gives such a glyph its own width"
        )
    ]
    async fn columns_line_up_after_glyphs_of_another_font(t: &Test) -> Result {
        looks::alignment(&open(t).await?, &["⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿⣿"]).await
    }
}

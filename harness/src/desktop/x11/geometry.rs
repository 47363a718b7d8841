//! Measuring and sizing a window on the display, for an engine whose driver cannot.

use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt};

use super::{Desktop, WindowId, ask};
use crate::error::Error;
use crate::wait::Deadline;

/// A corner and a size, inside the window manager's frame.
type Place = ((i32, i32), (u32, u32));

impl Desktop {
    /// `None` if the window has gone.
    pub(crate) fn place(&self, WindowId(window): WindowId) -> Result<Option<Place>, Error> {
        ask(|| {
            let corner = self.connection.translate_coordinates(window, self.root, 0, 0)?.reply();
            let size = self.connection.get_geometry(window)?.reply();
            Ok(corner.ok().zip(size.ok()).map(|(corner, size)| {
                (
                    (corner.dst_x.into(), corner.dst_y.into()),
                    (size.width.into(), size.height.into()),
                )
            }))
        })
    }

    /// Returns once the window manager has granted or refused it, and the program knows.
    pub(crate) async fn resize(
        &self,
        id: WindowId,
        (width, height): (u32, u32),
        deadline: Deadline,
    ) -> Result<(), Error> {
        self.configure(id, ConfigureWindowAux::new().width(width).height(height))?;
        self.manager_caught_up(deadline).await?;
        self.program_caught_up(id, deadline).await
    }

    /// Moves the window a little to the right.
    pub(crate) fn nudge(&self, id: WindowId) -> Result<(), Error> {
        let Some(((x, _), _)) = self.place(id)? else { return Ok(()) };
        self.configure(id, ConfigureWindowAux::new().x(x + 1))
    }

    fn configure(&self, WindowId(window): WindowId, how: ConfigureWindowAux) -> Result<(), Error> {
        ask(|| {
            // The window may have gone.
            let _ = self.connection.configure_window(window, &how)?.check();
            Ok(())
        })
    }
}

//! The whole display as a picture.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat, ImageOrder};

use super::{Desktop, Refusal, ask};
use crate::error::Error;

impl Desktop {
    /// A PNG file.
    pub(crate) async fn picture(&self) -> Result<Vec<u8>, Error> {
        let (size, pixels) = ask(|| {
            // A person can resize the display in watch mode.
            let size = self.connection.get_geometry(self.root)?.reply()?;
            let (width, height, all_planes) = (size.width, size.height, u32::MAX);
            let image = self.connection.get_image(
                ImageFormat::Z_PIXMAP,
                self.root,
                0,
                0,
                width,
                height,
                all_planes,
            )?;
            Ok(((width.into(), height.into()), image.reply()?.data))
        })?;
        let order = self.connection.setup().image_byte_order;
        let encoded = tokio::task::spawn_blocking(move || encode(size, &pixels, order)).await;
        ask(|| encoded?)
    }
}

/// Each pixel of our 24-bit display comes as a 32-bit number.
fn encode(size: (u32, u32), pixels: &[u8], order: ImageOrder) -> Result<Vec<u8>, Refusal> {
    let [red, green, blue] = if order == ImageOrder::LSB_FIRST { [2, 1, 0] } else { [1, 2, 3] };
    let mut rgb = vec![0; pixels.len() / 4 * 3];
    // Users compile us unoptimised, where an iterator takes several times as long.
    let (mut from, mut to) = (0, 0);
    let (into, end) = (rgb.as_mut_slice(), pixels.len());
    while from < end {
        into[to] = pixels[from + red];
        into[to + 1] = pixels[from + green];
        into[to + 2] = pixels[from + blue];
        (from, to) = (from + 4, to + 3);
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    writer.finish()?;
    Ok(file)
}

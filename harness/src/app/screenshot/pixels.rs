//! Pictures as pixels. Users compile this unoptimised, so it goes by whole rows wherever it can.

use std::io::Cursor;

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Filter, Transformations};

/// More than an 8K screen has.
const MOST_PIXELS: u64 = 40_000_000;

const MASK: [u8; 4] = [255, 0, 255, 255];
const DIFFERENT: [u8; 4] = [255, 0, 0, 255];

/// Left, top, right and bottom, in pixels. They may lie outside the picture.
type Edges = [f64; 4];

#[derive(Clone)]
pub(super) struct Pixels {
    pub width: usize,
    pub height: usize,
    rgba: Vec<u8>,
}

impl Pixels {
    pub(super) fn decode(png: &[u8]) -> Result<Self, String> {
        let mut decoder = Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let (width, height) = reader.info().size();
        if u64::from(width) * u64::from(height) > MOST_PIXELS {
            return Err(format!("{width} by {height} is over {MOST_PIXELS} pixels"));
        }
        let mut rgba = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut rgba).map_err(|error| error.to_string())?;
        // An optimiser makes this of a picture that has only greys.
        if frame.color_type == ColorType::GrayscaleAlpha {
            rgba = rgba.chunks_exact(2).flat_map(|it| [it[0], it[0], it[0], it[1]]).collect();
        }
        Ok(Self { width: width as usize, height: height as usize, rgba })
    }

    pub(super) fn encode(&self, compression: Compression) -> Vec<u8> {
        let mut png = Vec::new();
        let mut encoder = Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(BitDepth::Eight);
        encoder.set_compression(compression);
        // The default tries five filters on every row.
        encoder.set_filter(Filter::Up);
        let written = encoder.write_header().and_then(|mut file| file.write_image_data(&self.rgba));
        written.expect("a picture has at least one pixel, and memory takes any write");
        png
    }

    /// Rounded outwards, since an edge inside a pixel colours it.
    fn inside(&self, [left, top, right, bottom]: Edges) -> [usize; 4] {
        let within = |edge: f64, size: usize| (edge as usize).min(size);
        let (left, top) = (within(left, self.width), within(top, self.height));
        let (right, bottom) =
            (within(right.ceil(), self.width), within(bottom.ceil(), self.height));
        [left, top, right.max(left), bottom.max(top)]
    }

    /// Empty below the last.
    fn row(&self, y: usize) -> &[u8] {
        self.rgba.get(y * self.width * 4..(y + 1) * self.width * 4).unwrap_or_default()
    }

    pub(super) fn mask(&mut self, edges: Edges) {
        let [left, top, right, bottom] = self.inside(edges);
        let paint = MASK.repeat(right - left);
        for y in top..bottom {
            self.rgba[(y * self.width + left) * 4..][..paint.len()].copy_from_slice(&paint);
        }
    }

    /// Whether all of it has one colour.
    #[cfg(feature = "terminal")]
    pub(super) fn is_flat(&self) -> bool {
        self.rgba[4..] == self.rgba[..self.rgba.len() - 4]
    }

    /// `None` if nothing would be left.
    pub(super) fn crop(&self, edges: Edges) -> Option<Self> {
        let [left, top, right, bottom] = self.inside(edges);
        let rows: Vec<_> = (top..bottom).map(|y| &self.row(y)[left * 4..right * 4]).collect();
        let part = Self { width: right - left, height: bottom - top, rgba: rows.concat() };
        (!part.rgba.is_empty()).then_some(part)
    }

    /// Calls `found` with the `x` and `y` of each pixel that both pictures have, and in which
    /// some channel is more than `threshold` apart.
    pub(super) fn differences(
        &self,
        other: &Self,
        threshold: u8,
        mut found: impl FnMut(usize, usize),
    ) {
        let limit = i16::from(threshold);
        for y in (0..self.height).filter(|y| self.row(*y) != other.row(*y)) {
            let (ours, theirs) = (self.row(y), other.row(y));
            let (mut index, end) = (0, ours.len().min(theirs.len()));
            while index < end {
                let gap = ours[index] as i16 - theirs[index] as i16;
                if gap > limit || -gap > limit {
                    found(index / 4, y);
                    index |= 3;
                }
                index += 1;
            }
        }
    }

    /// This picture, pale, with red wherever `other` differs or only one of the two reaches.
    pub(super) fn diff(&self, other: &Self, threshold: u8) -> Self {
        let (width, height) = (self.width.max(other.width), self.height.max(other.height));
        let mut rgba = DIFFERENT.repeat(width * height);
        for y in 0..self.height.min(other.height) {
            let (from, to) = (self.row(y), &mut rgba[y * width * 4..]);
            let (mut index, end) = (0, self.width.min(other.width) * 4);
            while index < end {
                let pale = 192 + from[index + 1] / 4;
                (to[index], to[index + 1], to[index + 2]) = (pale, pale, pale);
                index += 4;
            }
        }
        self.differences(other, threshold, |x, y| {
            let index = (y * width + x) * 4;
            (rgba[index], rgba[index + 1], rgba[index + 2]) = (255, 0, 0);
        });
        Self { width, height, rgba }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grey(width: u32, height: u32, levels: &[u8]) -> Pixels {
        let mut png = Vec::new();
        let mut file = Encoder::new(&mut png, width, height).write_header().unwrap();
        file.write_image_data(levels).unwrap();
        drop(file);
        Pixels::decode(&png).unwrap()
    }

    #[test]
    fn a_diff_is_red_beyond_the_threshold_and_where_the_sizes_differ() {
        let diff = grey(3, 1, &[100, 100, 100]).diff(&grey(3, 2, &[108, 109, 91, 0, 0, 0]), 8);
        let diff = Pixels::decode(&diff.encode(Compression::Fastest)).unwrap();
        let red: Vec<_> = diff.rgba.chunks(4).map(|pixel| pixel == DIFFERENT).collect();
        assert_eq!(red, [false, true, true, true, true, true]);
    }

    #[test]
    fn edges_round_outwards_and_may_lie_outside() {
        let mut picture = grey(4, 1, &[1, 2, 3, 4]);
        picture.mask([2.9, -5.0, 3.0, 9.0]);
        picture.mask([7.0, 0.0, 9.0, 1.0]);
        let part = picture.crop([1.5, -1.0, 2.1, 0.5]).unwrap();
        assert_eq!(part.rgba, [[2, 2, 2, 255], MASK].concat());
        assert!(picture.crop([-3.0, 0.0, -1.0, 1.0]).is_none());
    }
}

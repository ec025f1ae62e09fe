//! From rows of text and bars to pixels. Lengths are those on a display of scale 1.

use super::text::Fonts;

const BACKGROUND: u32 = 0x1b_2029;
const WHITE: u32 = 0xff_ffff;
const GREY: u32 = 0xc4_cbd6;
const EVEN: u32 = 0x2e_b886;
const UNEVEN: u32 = 0xff_8a1f;

/// Between the screen's corner and the window.
pub const MARGIN: f32 = 16.0;
const PADDING: f32 = 10.0;
const WIDEST_TEXT: f32 = 640.0;
const LINE_SPACING: f32 = 1.25;
/// A strip has this many bars, each this wide with its gap.
pub const BARS: usize = 120;
const BAR: f32 = 3.0;
const STRIP_HEIGHT: f32 = 48.0;
/// No text is worth covering more of a game.
const MOST_LINES: usize = 8;

pub enum Row {
    Heading(String),
    Text(String),
    /// Each frame's time as a share of the strip's height, and whether it was uneven.
    Strip(Vec<(f32, bool)>),
}

/// Opaque, as an X server with no compositor blends nothing. A pixel is `0xRRGGBB`.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pixels: Vec<u32>,
}

impl Picture {
    /// Its size is a multiple of the scale, as Wayland demands.
    pub fn of(rows: &[Row], fonts: &mut Fonts, (scale, room): (f32, usize)) -> Self {
        let padding = PADDING * scale;
        let has_strip = rows.iter().any(|row| matches!(row, Row::Strip(_)));
        let wanted = if has_strip {
            BARS as f32 * BAR
        } else {
            WIDEST_TEXT
        };
        let most = (wanted * scale)
            .min(room as f32 - 2.0 * (padding + MARGIN * scale))
            .max(BARS as f32);
        let (mut lines, mut strips) = (Vec::new(), Vec::new());
        let (mut width, mut y) = (if has_strip { most } else { 0.0 }, padding);
        for row in rows {
            let (text, size, colour) = match row {
                Row::Heading(text) => (text, 24.0 * scale, WHITE),
                Row::Text(text) => (text, 18.0 * scale, GREY),
                Row::Strip(bars) => {
                    y += STRIP_HEIGHT * scale + padding;
                    strips.push((bars, y - padding / 2.0));
                    continue;
                }
            };
            for line in fonts.wrap(text, size, most).into_iter().take(MOST_LINES) {
                width = width.max(fonts.width(line.trim_end(), size));
                lines.push((line, size, colour, y + size * 0.9));
                y += size * LINE_SPACING;
            }
        }
        let whole = |length: f32| (length as usize).next_multiple_of(scale.ceil() as usize);
        let (width, height) = (whole(width + 2.0 * padding), whole(y + padding));
        let pixels = vec![BACKGROUND; width * height];
        let mut picture = Self {
            width,
            height,
            pixels,
        };
        for (line, size, colour, baseline) in lines {
            picture.write(fonts, &line, size, colour, [padding, baseline.round()]);
        }
        for (bars, floor) in strips {
            let step = most / BARS as f32;
            for (index, &(share, is_uneven)) in bars.iter().enumerate() {
                let (left, tall) = (
                    padding + index as f32 * step,
                    share.clamp(0.04, 1.0) * STRIP_HEIGHT * scale,
                );
                let colour = if is_uneven { UNEVEN } else { EVEN };
                for y in (floor - tall) as usize..floor as usize {
                    let from = y * width + left as usize;
                    picture.pixels[from..from + (step * 0.7).max(1.0) as usize].fill(colour);
                }
            }
        }
        picture
    }

    fn write(
        &mut self,
        fonts: &mut Fonts,
        line: &str,
        size: f32,
        colour: u32,
        [mut x, y]: [f32; 2],
    ) {
        for letter in line.chars() {
            if let Some(glyph) = fonts.outline(letter, size, [x, y]) {
                let corner = glyph.px_bounds().min;
                glyph.draw(|right, down, cover| {
                    self.blend(
                        corner.x + right as f32,
                        corner.y + down as f32,
                        colour,
                        cover,
                    );
                });
            }
            x += fonts.width(letter.encode_utf8(&mut [0; 4]), size);
        }
    }

    fn blend(&mut self, x: f32, y: f32, colour: u32, cover: f32) {
        if (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&y) {
            let pixel = &mut self.pixels[y as usize * self.width + x as usize];
            let (under, over) = (pixel.to_le_bytes(), colour.to_le_bytes());
            let mixed = |at: usize| {
                f32::from(under[at]) + (f32::from(over[at]) - f32::from(under[at])) * cover.min(1.0)
            };
            *pixel = u32::from_le_bytes(std::array::from_fn(|at| mixed(at) as u8));
        }
    }

    /// As both X11 and Wayland take them.
    pub fn bytes(&self) -> Vec<u8> {
        let opaque = Vec::from_iter(
            self.pixels
                .iter()
                .map(|it| (it | 0xff00_0000).to_le_bytes()),
        );
        opaque.into_flattened()
    }
}

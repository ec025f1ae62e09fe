//! The system's fonts: its usual one, and for a letter that this lacks any that has it.

use ab_glyph::{Font, FontRef, FontVec, OutlinedGlyph, ScaleFont, point};
use anyhow::Context;
use fontdb::{Database, Family, ID, Query};
use std::collections::HashMap;

const USUAL: [Family; 4] = [
    Family::Name("Noto Sans"),
    Family::Name("DejaVu Sans"),
    Family::Name("Liberation Sans"),
    Family::SansSerif,
];

pub struct Fonts {
    all: Database,
    /// The usual one is the first.
    loaded: Vec<FontVec>,
    /// Which of those draws each letter met so far.
    by_letter: HashMap<char, usize>,
}

impl Fonts {
    pub fn load() -> anyhow::Result<Self> {
        let mut all = Database::new();
        all.load_system_fonts();
        let usual = all.query(&Query {
            families: &USUAL,
            ..Query::default()
        });
        let usual = (usual
            .or_else(|| having(&all, 'a'))
            .and_then(|id| read(&all, id)))
        .context("there is no font")?;
        let (loaded, by_letter) = (vec![usual], HashMap::new());
        Ok(Self {
            all,
            loaded,
            by_letter,
        })
    }

    fn font(&mut self, letter: char) -> &FontVec {
        let index = *self.by_letter.entry(letter).or_insert_with(|| {
            let known = self.loaded.iter().position(|it| it.glyph_id(letter).0 != 0);
            let found = || {
                self.loaded
                    .push(read(&self.all, having(&self.all, letter)?)?);
                Some(self.loaded.len() - 1)
            };
            known.or_else(found).unwrap_or(0)
        });
        &self.loaded[index]
    }

    pub fn width(&mut self, text: &str, size: f32) -> f32 {
        let advance = |letter| {
            let font = self.font(letter);
            font.as_scaled(size).h_advance(font.glyph_id(letter))
        };
        text.chars().map(advance).sum()
    }

    /// One letter, whose baseline starts at `at`.
    pub fn outline(&mut self, letter: char, size: f32, at: [f32; 2]) -> Option<OutlinedGlyph> {
        let font = self.font(letter);
        font.outline_glyph(
            font.glyph_id(letter)
                .with_scale_and_position(size, point(at[0], at[1])),
        )
    }

    /// Breaks `text` between words, or inside one that is too long by itself.
    pub fn wrap(&mut self, text: &str, size: f32, most: f32) -> Vec<String> {
        let (mut lines, mut line, mut width) = (Vec::new(), String::new(), 0.0);
        for letter in text
            .chars()
            .map(|it| if it.is_control() { ' ' } else { it })
        {
            let advance = self.width(letter.encode_utf8(&mut [0; 4]), size);
            if width + advance > most && letter != ' ' && !line.is_empty() {
                let rest = line.split_off(line.rfind(' ').map_or(line.len(), |space| space + 1));
                lines.push(std::mem::replace(&mut line, rest));
                width = self.width(&line, size);
            }
            line.push(letter);
            width += advance;
        }
        lines.push(line);
        lines
    }
}

fn having(all: &Database, letter: char) -> Option<ID> {
    let has_it = |data: &[u8], index| {
        FontRef::try_from_slice_and_index(data, index)
            .is_ok_and(|it| it.outline(it.glyph_id(letter)).is_some() && it.glyph_id(letter).0 != 0)
    };
    (all.faces().map(|face| face.id)).find(|id| all.with_face_data(*id, has_it) == Some(true))
}

fn read(all: &Database, id: ID) -> Option<FontVec> {
    all.with_face_data(id, |data, index| {
        FontVec::try_from_vec_and_index(data.into(), index).ok()
    })?
}

//! Colours, and which pool has which.

use indexmap::IndexMap;

/// `0xRRGGBB`, on light and on dark paper. No two colours may share only their light value,
/// since a chart's style sheet finds the dark one by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour {
    pub light: u32,
    pub dark: u32,
}

impl Colour {
    pub const PAPER: Self = Self::new(0xFFFFFF, 0x0D1117);
    pub const TEXT: Self = Self::new(0x1F2328, 0xE6EDF3);
    pub const MUTED: Self = Self::new(0x59636E, 0x9BA7B4);
    pub const GRID: Self = Self::new(0xE3E7EB, 0x262D37);
    pub const GHOST: Self = Self::new(0xC8CED5, 0x3D4652);
    pub const GREY: Self = Self::new(0x8C959F, 0x7D8792);
    /// For failures and faults.
    pub const ALARM: Self = Self::new(0xCC3311, 0xFF7B5C);

    pub const fn new(light: u32, dark: u32) -> Self {
        Self { light, dark }
    }
}

/// Tells lines apart where colour does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ink {
    pub colour: Colour,
    pub marker: Marker,
}

impl From<Colour> for Ink {
    fn from(colour: Colour) -> Self {
        Self { colour, marker: Marker::Circle }
    }
}

/// Okabe and Ito's colours, and then Paul Tol's, with the pools that have each in every report.
/// No set of this size is safe for all eyes, so bars are labelled, lines have markers, and many
/// lines are drawn in a panel each.
const COLOURS: [(Colour, &[&str]); 17] = [
    (Colour::new(0x0072B2, 0x3D9BE0), &["bag", "bagpool-postgres"]),
    (Colour::new(0xE69F00, 0xF0B429), &["deadpool", "deadpool-postgres"]),
    (Colour::new(0x009E73, 0x1FBF92), &["bb8", "bb8-postgres"]),
    (Colour::new(0xD55E00, 0xF0762B), &["r2d2", "r2d2-postgres"]),
    (Colour::new(0xCC79A7, 0xE093BD), &["sqlx", "sqlx-postgres"]),
    (Colour::new(0x56B4E9, 0x9AD6FA), &["bag-blocking"]),
    (Colour::new(0x999933, 0xB5B548), &["mobc"]),
    (Colour::new(0x332288, 0x9585F0), &["asyncband"]),
    (Colour::new(0x882255, 0xD9548F), &["hikari"]),
    (Colour::new(0x44AA99, 0x6AD1C0), &["druid", "bag-fair"]),
    (Colour::new(0xC9B458, 0xE6D98F), &["tomcat", "lock-fair"]),
    (Colour::new(0xAA4499, 0xC969B9), &["dbcp2", "bag-barging"]),
    (Colour::new(0x117733, 0x4CA866), &["c3p0", "lock-unfair"]),
    (Colour::new(0x6699CC, 0x84ABD6), &["vibur", "bag-no-affinity"]),
    (Colour::new(0xCC6677, 0xE58897), &["bonecp"]),
    (Colour::new(0x663333, 0xB08968), &[]),
    (Colour::new(0x225555, 0x5F9EA0), &[]),
];
const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Triangle, Marker::Diamond];

/// The inks of the pools in one report.
#[derive(Clone, Debug, Default)]
pub struct Palette(IndexMap<String, Ink>);

impl Palette {
    /// A name with no colour of its own gets the first that is free.
    pub fn new<'a>(pools: impl IntoIterator<Item = &'a str>) -> Self {
        let pools: indexmap::IndexSet<&str> = pools.into_iter().collect();
        let ink = |slot: usize, shift: usize| Ink {
            colour: COLOURS[slot].0,
            marker: MARKERS[(slot + shift) % MARKERS.len()],
        };
        let own = |pool: &str| {
            let mut slots = COLOURS.iter().enumerate();
            slots.find_map(|(slot, (_, owners))| {
                Some(ink(slot, owners.iter().position(|&owner| owner == pool)?))
            })
        };
        let is_free = |&slot: &usize| !COLOURS[slot].1.iter().any(|owner| pools.contains(owner));
        let free = (0..COLOURS.len()).filter(is_free).map(|slot| ink(slot, 0));
        let mut spare = free.chain((0..COLOURS.len()).map(|slot| ink(slot, 2))).cycle();
        let inks = pools.iter().map(|&pool| {
            let grey = matches!(pool, "none" | "control").then_some(Colour::GREY.into());
            let ink = grey.or_else(|| own(pool)).or_else(|| spare.next());
            (pool.to_owned(), ink.expect("the spare inks never end"))
        });
        Self(inks.collect())
    }

    pub fn knows(&self, pool: &str) -> bool {
        self.0.contains_key(pool)
    }

    /// Grey, for a name that it does not know.
    pub fn ink(&self, pool: &str) -> Ink {
        self.0.get(pool).copied().unwrap_or(Colour::GREY.into())
    }
}

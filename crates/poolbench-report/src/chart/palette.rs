//! Colours, and which pool has which.

use indexmap::IndexMap;
use poolbench_spec::PoolInfo;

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

/// Okabe and Ito's colours, and then Paul Tol's, with the family that has each in every report.
/// No set of this size is safe for all eyes, so bars are labelled, lines have markers, and many
/// lines are drawn in a panel each.
const COLOURS: [(Colour, Option<&str>); 17] = [
    (Colour::new(0x0072B2, 0x3D9BE0), Some("bagpool")),
    (Colour::new(0xE69F00, 0xF0B429), Some("deadpool")),
    (Colour::new(0x009E73, 0x1FBF92), Some("bb8")),
    (Colour::new(0xD55E00, 0xF0762B), Some("r2d2")),
    (Colour::new(0xCC79A7, 0xE093BD), Some("sqlx")),
    (Colour::new(0x56B4E9, 0x9AD6FA), None),
    (Colour::new(0x999933, 0xB5B548), Some("mobc")),
    (Colour::new(0x332288, 0x9585F0), Some("asyncband")),
    (Colour::new(0x882255, 0xD9548F), Some("hikari")),
    (Colour::new(0x44AA99, 0x6AD1C0), Some("druid")),
    (Colour::new(0xC9B458, 0xE6D98F), Some("tomcat")),
    (Colour::new(0xAA4499, 0xC969B9), Some("dbcp2")),
    (Colour::new(0x117733, 0x4CA866), Some("c3p0")),
    (Colour::new(0x6699CC, 0x84ABD6), Some("vibur")),
    (Colour::new(0xCC6677, 0xE58897), Some("bonecp")),
    (Colour::new(0x663333, 0xB08968), None),
    (Colour::new(0x225555, 0x5F9EA0), None),
];
const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Triangle, Marker::Diamond];

/// The inks of the pools in one report.
#[derive(Clone, Debug, Default)]
pub struct Palette(IndexMap<String, Ink>);

impl Palette {
    /// The first pool of a family gets its colour. Any other gets one that is free, and a
    /// reference is grey.
    pub fn new<'a>(pools: impl IntoIterator<Item = (&'a str, Option<&'a PoolInfo>)>) -> Self {
        let pools: IndexMap<&str, Option<&PoolInfo>> = pools.into_iter().collect();
        let ink = |slot: usize, shift: usize| Ink {
            colour: COLOURS[slot].0,
            marker: MARKERS[(slot + shift) % MARKERS.len()],
        };
        let owners = COLOURS.map(|(_, family)| {
            let family = family?;
            pools.values().position(|info| info.is_some_and(|info| info.family() == family))
        });
        let mut free: Vec<usize> = (0..COLOURS.len()).filter(|&it| owners[it].is_none()).collect();
        // A colour of no family cannot be mistaken for an absent pool's.
        free.sort_by_key(|&slot| COLOURS[slot].1.is_some());
        let free = free.into_iter().map(|slot| ink(slot, 0));
        let mut spare = free.chain((0..COLOURS.len()).map(|slot| ink(slot, 2))).cycle();
        let inks = pools.iter().enumerate().map(|(index, (&pool, info))| {
            let grey = info.filter(|info| info.role().is_reference()).map(|_| Colour::GREY.into());
            let own = owners.iter().position(|&owner| owner == Some(index)).map(|it| ink(it, 0));
            let ink = grey.or(own).or_else(|| spare.next());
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

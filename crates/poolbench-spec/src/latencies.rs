//! A distribution of waiting times.

use std::error::Error;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Deserializer, Serializer, V2DeflateSerializer};
use serde::{Deserialize, Serialize};

/// Percentiles are right to within 1%.
const SIGNIFICANT_DIGITS: u8 = 2;
/// Nothing waits longer than the longest window, of 7 days, and its margins.
const LONGEST_NS: u64 = 1 << 51;
/// Opens HdrHistogram's uncompressed V2 encoding.
const V2_COOKIE: u32 = 0x1c84_9313;

/// Nanoseconds in an HdrHistogram, with the exact sum and maximum beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Latencies {
    histogram: Histogram<u64>,
    sum_ns: u128,
    max_ns: u64,
}

impl Default for Latencies {
    /// Grows to fit what it is given, so that thousands of them stay small.
    fn default() -> Self {
        let histogram = Histogram::new(SIGNIFICANT_DIGITS).expect("a valid precision");
        Self { histogram, sum_ns: 0, max_ns: 0 }
    }
}

impl Latencies {
    /// Has room for every value, so that recording never allocates.
    pub fn preallocated() -> Self {
        let mut histogram =
            Histogram::new_with_max(LONGEST_NS, SIGNIFICANT_DIGITS).expect("valid bounds");
        histogram.auto(true);
        Self { histogram, sum_ns: 0, max_ns: 0 }
    }

    #[inline]
    pub fn record(&mut self, nanos: u64) {
        self.histogram.record(nanos).expect("the histogram resizes itself");
        self.sum_ns += u128::from(nanos);
        self.max_ns = self.max_ns.max(nanos);
    }

    pub fn merge(&mut self, other: &Self) {
        self.histogram.add(&other.histogram).expect("the histogram resizes itself");
        self.sum_ns = self.sum_ns.saturating_add(other.sum_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
    }

    pub fn count(&self) -> u64 {
        self.histogram.len()
    }

    pub fn mean_ns(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.sum_ns as f64 / self.count() as f64)
    }

    pub fn max_ns(&self) -> Option<u64> {
        (self.count() > 0).then_some(self.max_ns)
    }

    /// The value that a share `quantile`, from 0 to 1, of the samples do not exceed.
    pub fn quantile_ns(&self, quantile: f64) -> Option<u64> {
        self.max_ns().map(|max| self.histogram.value_at_quantile(quantile).min(max))
    }

    pub fn histogram(&self) -> &Histogram<u64> {
        &self.histogram
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// HdrHistogram's compressed V2 encoding, in base64.
    histogram: String,
    sum_ns: f64,
    max_ns: u64,
}

impl From<Latencies> for Saved {
    fn from(latencies: Latencies) -> Self {
        let mut bytes = Vec::new();
        V2DeflateSerializer::new()
            .serialize(&latencies.histogram, &mut bytes)
            .expect("writing to memory succeeds");
        Self {
            histogram: BASE64_STANDARD.encode(bytes),
            sum_ns: latencies.sum_ns as f64,
            max_ns: latencies.max_ns,
        }
    }
}

impl TryFrom<Saved> for Latencies {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        let histogram =
            decode(&saved.histogram).map_err(|error| format!("a histogram is damaged: {error}"))?;
        Ok(Self { histogram, sum_ns: saved.sum_ns as u128, max_ns: saved.max_ns })
    }
}

/// hdrhistogram allocates whatever the header asks for, up to gigabytes, and the header is
/// compressed. So it is inflated here, and checked first.
fn decode(text: &str) -> Result<Histogram<u64>, Box<dyn Error>> {
    const COMPRESSION_HEADER_BYTES: usize = 8;
    const MOST_BYTES: u64 = 1 << 20;
    const MOST_DIGITS: u32 = 3;

    let compressed = BASE64_STANDARD.decode(text)?;
    let deflated = compressed.get(COMPRESSION_HEADER_BYTES..).unwrap_or_default();
    let mut bytes = Vec::new();
    ZlibDecoder::new(deflated).take(MOST_BYTES).read_to_end(&mut bytes)?;
    let words = bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word));
    match words.take(4).collect::<Vec<_>>()[..] {
        [V2_COOKIE, length, _, ..=MOST_DIGITS] if length as usize <= bytes.len() => {}
        _ => return Err("its header is not valid".into()),
    }
    let read: Histogram<u64> = Deserializer::new().deserialize(&mut bytes.as_slice())?;
    let mut histogram = Latencies::default().histogram;
    histogram.add(read)?;
    Ok(histogram)
}

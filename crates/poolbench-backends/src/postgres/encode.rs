//! A parameter in PostgreSQL's binary form. Every stack binds through this.

use std::borrow::Cow;
use std::error::Error;
use std::str::FromStr;

use bytes::{BufMut, BytesMut};
use poolbench_spec::Scalar;
use tokio_postgres::types::{IsNull, Kind, ToSql, Type, to_sql_checked};
use uuid::Uuid;

use crate::DbError;

/// PostgreSQL counts time from the start of 2000.
const EPOCH_MICROS: i64 = 946_684_800_000_000;
const MICROS_A_DAY: i64 = 86_400_000_000;
const JSONB_VERSION: u8 = 1;

/// Appends `value` as the type with this OID, and tells whether it is NULL, for which nothing is
/// appended. A type that is not built in is sent as text, which is right for enums and citext.
pub fn encode(value: &Scalar, oid: u32, out: &mut impl BufMut) -> Result<bool, DbError> {
    if *value == Scalar::Null {
        return Ok(true);
    }
    let ty = Type::from_oid(oid).unwrap_or(Type::TEXT);
    let written = match ty {
        Type::BOOL => parse(value).map(|flag: bool| out.put_u8(flag.into())),
        Type::INT2 => integer(value).map(|number| out.put_i16(number)),
        Type::INT4 => integer(value).map(|number| out.put_i32(number)),
        Type::INT8 => integer(value).map(|number| out.put_i64(number)),
        Type::OID => integer(value).map(|number| out.put_u32(number)),
        Type::FLOAT4 => parse(value).map(|number| out.put_f32(number)),
        Type::FLOAT8 => parse(value).map(|number| out.put_f64(number)),
        Type::NUMERIC => put_numeric(&text(value), out),
        Type::UUID => parse(value).map(|uuid: Uuid| out.put_u128(uuid.as_u128())),
        Type::TIMESTAMP | Type::TIMESTAMPTZ => micros(value).map(|micros| out.put_i64(micros)),
        Type::DATE => {
            micros(value).map(|micros| out.put_i32(micros.div_euclid(MICROS_A_DAY) as i32))
        }
        Type::TEXT
        | Type::VARCHAR
        | Type::BPCHAR
        | Type::NAME
        | Type::UNKNOWN
        | Type::JSON
        | Type::JSONB => {
            if ty == Type::JSONB {
                out.put_u8(JSONB_VERSION);
            }
            out.put_slice(text(value).as_bytes());
            Some(())
        }
        _ => return Err(DbError::cannot_bind(ty.name())),
    };
    let misfit = || DbError::driver(format!("`{}` is not a value of the type {ty}", text(value)));
    written.map(|()| false).ok_or_else(misfit)
}

fn text(value: &Scalar) -> Cow<'_, str> {
    match value {
        Scalar::Null => "NULL".into(),
        Scalar::Bool(flag) => flag.to_string().into(),
        Scalar::Integer(integer) => integer.to_string().into(),
        Scalar::Float(float) => float.to_string().into(),
        Scalar::Text(text) => Cow::Borrowed(text),
    }
}

fn parse<T: FromStr>(value: &Scalar) -> Option<T> {
    text(value).trim().parse().ok()
}

fn integer<T: FromStr + TryFrom<i64>>(value: &Scalar) -> Option<T> {
    match *value {
        Scalar::Integer(integer) => integer.try_into().ok(),
        _ => parse(value),
    }
}

fn micros(value: &Scalar) -> Option<i64> {
    Some(value.timestamp()?.timestamp_micros() - EPOCH_MICROS)
}

/// A count of digits, the weight of the first, a sign, the decimal places, and then the digits in
/// base 10,000. The server strips zeros at either end.
fn put_numeric(decimal: &str, out: &mut impl BufMut) -> Option<()> {
    const NEGATIVE: u16 = 0x4000;
    let decimal = decimal.trim();
    let (sign, unsigned) = decimal.strip_prefix('-').map_or((0, decimal), |rest| (NEGATIVE, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut given = whole.bytes().chain(fraction.bytes()).peekable();
    if given.peek().is_none() || !given.all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let (before, after) = (whole.len().next_multiple_of(4), fraction.len().next_multiple_of(4));
    let digits = i16::try_from(before + after).ok()? / 4;
    out.put_i16(digits);
    out.put_i16(before as i16 / 4 - 1);
    out.put_u16(sign);
    out.put_u16(fraction.len() as u16);
    for group in format!("{whole:0>before$}{fraction:0<after$}").as_bytes().chunks(4) {
        out.put_u16(group.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0')));
    }
    Some(())
}

/// A parameter for tokio-postgres.
#[derive(Debug)]
pub struct Bound<'a>(pub &'a Scalar);

impl ToSql for Bound<'_> {
    fn to_sql(
        &self,
        ty: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        if let Kind::Domain(base) = ty.kind() {
            return self.to_sql(base, out);
        }
        Ok(if encode(self.0, ty.oid(), out)? { IsNull::Yes } else { IsNull::No })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

//! Decodes the `halide_filter_metadata_t` that Halide stores beside each pipeline.
//!
//! The record has no public symbol. It is recognised by its shape, and by an entry point that
//! bears the name which it gives.

use std::collections::HashMap;
use std::ffi::CStr;

use super::budget::Budget;
use super::malformed::Malformed;
use super::member::{Member, Place, read_integer};
use super::model::{Argument, Kind, Record, Scalar, Type, TypeCode};
use super::names;

const METADATA_VERSION: u64 = 1;

/// Far above any real pipeline's rank; it bounds what a damaged file can ask of the generated code.
const MAX_RANK: u64 = 1024;

pub(super) fn records(member: &Member<'_>, budget: &mut Budget) -> Result<Vec<Record>, Malformed> {
    let mut entries: HashMap<&str, Vec<(usize, Vec<&str>)>> = HashMap::new();
    let mut functions = HashMap::new();
    let symbols = member.symbols.iter().enumerate();
    for (index, symbol) in symbols.filter(|(_, it)| it.place.is_some() && !it.name.is_empty()) {
        if let Some((name, namespaces)) = names::entry_point(symbol.name) {
            entries.entry(name).or_default().push((index, namespaces));
        }
        functions.insert(names::function_path(symbol.name), index);
    }
    let mut reader = Reader {
        member,
        budget,
        word: member.pointer_size,
    };
    let mut records = Vec::new();
    for place in candidates(member) {
        let Some((name, target)) = reader.header(place)? else {
            continue;
        };
        let (entry, namespaces) = match entries.remove(name).as_deref() {
            Some([entry]) => entry.clone(),
            Some(_) => {
                return Err(Malformed(format!(
                    "one object file holds several pipelines named `{name}`"
                )));
            }
            None => continue,
        };
        let arguments = reader.arguments(place)?;
        let path = [namespaces.as_slice(), &[name]].concat();
        records.push(Record {
            name: path.join("::"),
            argv: entry,
            function: functions.get(&path).copied(),
            target: target.to_owned(),
            arguments,
        });
    }
    Ok(records)
}

/// Where a record would start if each pointer in the data were its `target` field.
fn candidates(member: &Member<'_>) -> impl Iterator<Item = Place> {
    let data = member
        .sections
        .iter()
        .enumerate()
        .filter(|(_, section)| !section.is_code);
    data.flat_map(move |(index, section)| {
        let pointers = section
            .references
            .iter()
            .filter(|reference| reference.pointee.is_some());
        pointers.filter_map(move |pointer| {
            Some(Place {
                section: index,
                offset: pointer.offset.checked_sub(8 + member.pointer_size)?,
            })
        })
    })
}

struct Reader<'a, 'b> {
    member: &'a Member<'a>,
    budget: &'b mut Budget,
    /// The size of a pointer.
    word: u64,
}

const DAMAGED: &str = "a pipeline's metadata is damaged, or comes from Halide's C back end";

impl<'a> Reader<'a, '_> {
    /// The name and target of `{ i32 version, i32 count, *arguments, *target, *name }`.
    fn header(&mut self, record: Place) -> Result<Option<(&'a str, &'a str)>, Malformed> {
        if self.integer(record, 4).ok() != Some(METADATA_VERSION) {
            return Ok(None);
        }
        let target = self.string(record.plus(8 + self.word))?;
        Ok(self.string(record.plus(8 + 2 * self.word))?.zip(target))
    }

    fn arguments(&mut self, record: Place) -> Result<Vec<Argument>, Malformed> {
        let count = self.integer(record.plus(4), 4)?;
        let first = self.pointer(record.plus(8)).ok_or(DAMAGED)?;
        let stride = self.first_value_offset() + 5 * self.word;
        (0..count)
            .map(|index| self.argument(first.plus(index * stride)))
            .collect()
    }

    fn first_value_offset(&self) -> u64 {
        (self.word + 12).next_multiple_of(self.word)
    }

    /// `{ *name, i32 kind, i32 rank, type, *default, *min, *max, *estimate, **region_estimate }`
    fn argument(&mut self, at: Place) -> Result<Argument, Malformed> {
        let name = self.string(at)?.ok_or(DAMAGED)?.to_owned();
        let fields = at.plus(self.word);
        let kind = match self.integer(fields, 4)? {
            0 => Kind::Scalar,
            1 => Kind::Input,
            2 => Kind::Output,
            _ => return Err(DAMAGED.into()),
        };
        let rank = Some(self.integer(fields.plus(4), 4)?)
            .filter(|&rank| rank <= MAX_RANK)
            .ok_or(DAMAGED)?;
        self.budget.spend(16 + rank as usize)?;
        let ty = self.ty(fields.plus(8))?;
        let value =
            |index: u64| self.pointer(at.plus(self.first_value_offset() + index * self.word));
        let scalar = |index| value(index).and_then(|place| self.scalar(place, ty));
        let bound = |table: Place, index: u64| {
            let place = self.pointer(table.plus(index * self.word))?;
            self.integer(place, 8).ok().map(|bits| bits as i64)
        };
        let region = |table| {
            (0..rank)
                .map(|d| (bound(table, 2 * d), bound(table, 2 * d + 1)))
                .collect()
        };
        let mut region_estimate: Vec<_> = value(4).map(region).unwrap_or_default();
        if region_estimate.iter().all(|&it| it == (None, None)) {
            region_estimate.clear();
        }
        Ok(Argument {
            name,
            kind,
            rank: rank as usize,
            ty,
            default: scalar(0),
            min: scalar(1),
            max: scalar(2),
            has_added_range: false,
            estimate: scalar(3),
            region_estimate,
        })
    }

    fn ty(&self, at: Place) -> Result<Type, Malformed> {
        let [code, bits, spare @ ..] = (self.integer(at, 4)? as u32).to_le_bytes();
        let code = match code {
            0 => TypeCode::Int,
            1 => TypeCode::UInt,
            2 => TypeCode::Float,
            3 => TypeCode::Handle,
            4 => TypeCode::BFloat,
            _ => {
                return Err(Malformed(format!(
                    "an argument has the unknown type code {code}"
                )));
            }
        };
        Ok(Type {
            code,
            bits,
            spare: u16::from_le_bytes(spare),
        })
    }

    /// A default, limit or estimate. Those of handles are left out.
    fn scalar(&self, at: Place, ty: Type) -> Option<Scalar> {
        let bits = || self.integer(at, u64::from(ty.bits.div_ceil(8))).ok();
        Some(match (ty.code, ty.bits) {
            (TypeCode::UInt, 1) => Scalar::Bool(bits()? & 1 == 1),
            (TypeCode::UInt, 8 | 16 | 32 | 64) => Scalar::UInt(bits()?),
            (TypeCode::Int, 8 | 16 | 32 | 64) => {
                let unused = 64 - ty.bits;
                Scalar::Int((bits()? << unused) as i64 >> unused)
            }
            (TypeCode::BFloat, 16) => Scalar::Float(f32::from_bits((bits()? as u32) << 16).into()),
            (TypeCode::Float, 16) => Scalar::Float(half_float(bits()?)),
            (TypeCode::Float, 32) => Scalar::Float(f32::from_bits(bits()? as u32).into()),
            (TypeCode::Float, 64) => Scalar::Float(f64::from_bits(bits()?)),
            _ => return None,
        })
    }

    fn integer(&self, at: Place, size: u64) -> Result<u64, Malformed> {
        let section = self.member.sections.get(at.section).ok_or(DAMAGED)?;
        Ok(read_integer(section.data, at.offset, size).ok_or(DAMAGED)?)
    }

    /// Follows the pointer at `at`, unless it is null.
    fn pointer(&self, at: Place) -> Option<Place> {
        let references = &self.member.sections.get(at.section)?.references;
        let index = references
            .binary_search_by_key(&at.offset, |reference| reference.offset)
            .ok()?;
        references[index].pointee
    }

    /// The text that the pointer at `at` leads to.
    fn string(&mut self, at: Place) -> Result<Option<&'a str>, Malformed> {
        let rest = self.pointer(at).and_then(|place| {
            self.member
                .sections
                .get(place.section)?
                .data
                .get(usize::try_from(place.offset).ok()?..)
        });
        let Some(rest) = rest else { return Ok(None) };
        let text = CStr::from_bytes_until_nul(rest).ok();
        self.budget
            .spend(text.map_or(rest.len(), CStr::count_bytes))?;
        Ok(text.and_then(|text| text.to_str().ok()))
    }
}

/// The value of an IEEE 754 binary16.
fn half_float(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1f) as i32, (bits & 0x3ff) as f64 / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-14),
        0x1f if fraction == 0.0 => f64::INFINITY,
        0x1f => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}
